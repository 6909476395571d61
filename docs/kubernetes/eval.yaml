apiVersion: v1
kind: PersistentVolumeClaim
metadata: { name: eval-logs }
spec:
  accessModes: [ReadWriteMany]
  resources: { requests: { storage: 1Gi } }
---
apiVersion: batch/v1
kind: Job
metadata: { name: eval-shards }
spec:
  completionMode: Indexed
  completions: 4    # also the 4 in --shard
  parallelism: 4
  backoffLimitPerIndex: 2
  activeDeadlineSeconds: 14400
  template:
    spec:
      restartPolicy: Never
      volumes: [{ name: logs, persistentVolumeClaim: { claimName: eval-logs } }]
      containers:
        - name: shard
          image: IMAGE
          envFrom: [{ secretRef: { name: agent-keys } }]
          volumeMounts: [{ name: logs, mountPath: /logs }]
          command:
            - sh
            - -c
            - |
              index=$((JOB_COMPLETION_INDEX + 1))
              agent eval --provider openrouter --shard "$index/4" --log "/logs/$index.jsonl" --resume --min-pass-rate 0
---
apiVersion: batch/v1
kind: Job
metadata: { name: eval-merge }
spec:
  suspend: true
  backoffLimit: 0
  activeDeadlineSeconds: 600
  template:
    spec:
      restartPolicy: Never
      volumes: [{ name: logs, persistentVolumeClaim: { claimName: eval-logs } }]
      containers:
        - name: merge
          image: IMAGE
          volumeMounts: [{ name: logs, mountPath: /logs }]
          command: [sh, -c, "agent eval --merge /logs/*.jsonl --min-pass-rate 0.9"]
