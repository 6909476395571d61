set -e
ending() {
  while conditions=$(kubectl get job "$1" -o 'jsonpath={.status.conditions[*].type}'); do
    echo "$conditions" | grep -owE 'Complete|Failed' && return
    sleep 10
  done
}
kubectl delete -f eval.yaml --ignore-not-found    # or the last run's results would be resumed
kubectl create -f eval.yaml
ending eval-shards
kubectl patch job eval-merge -p '{"spec": {"suspend": false}}'
verdict=$(ending eval-merge)
kubectl logs job/eval-merge
test "$verdict" = Complete
