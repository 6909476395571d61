#!/usr/bin/env bash
# The steps of action.yml. It has to run on the bash 3.2 of macOS, where `set -u` rejects an empty array.
set -o pipefail

# How far back a shallow clone is fetched before all of its history is.
DEPTH=100

install() {
  local prefix=$RUNNER_TEMP/agent
  # From outside the checkout, whose .npmrc a pull request could have written.
  cd "$RUNNER_TEMP" || return
  npm install --prefix "$prefix" --install-links --no-audit --no-fund "$GITHUB_ACTION_PATH" || return
  echo "$prefix/node_modules/.bin" >>"$GITHUB_PATH"
}

# is_on INPUT VALUE: a slip such as "yes" must not switch a check off.
is_on() {
  case $2 in
    true | True | TRUE) return 0 ;;
    false | False | FALSE) return 1 ;;
  esac
  echo "::error title=agent::The input $1 must be true or false."
  exit 2
}

# tell LEVEL TEXT: an annotation, and the same in the summary. TEXT is never the user's.
tell() {
  echo "::$1 title=agent::$2"
  printf '\n> %s\n\n' "$2" >>"$GITHUB_STEP_SUMMARY"
}

has_base() {
  git merge-base "$BASE_SHA" HEAD >/dev/null 2>&1
}

# By default, a checkout has one commit.
fetch_base() {
  local head depth
  head=$(git rev-parse HEAD) || return
  for depth in "--depth=$DEPTH" --unshallow; do
    has_base && return
    [[ $(git rev-parse --is-shallow-repository) == true ]] || depth=--quiet
    git fetch --quiet --no-tags "$depth" origin "$BASE_SHA" "$head" || break
  done
  has_base
}

read_inputs() {
  local path words word config
  since=() paths=() validate_flags=() eval_flags=()
  while read -r path; do
    [[ -n $path ]] || continue
    paths+=("$path")
    path=${path%SKILL.md}
    eval_flags+=("--skills-dir=${path:-.}")
  done <<<"${INPUT_PATHS//$'\r'/}"
  IFS=$', \t\r\n' read -r -d '' -a words <<<"$INPUT_TARGETS"
  for word in "${words[@]}"; do validate_flags+=("--target=$word"); done
  is_on strict "${INPUT_STRICT:-false}" && validate_flags+=(--strict)
  if is_on audit "${INPUT_AUDIT:-false}"; then
    validate_flags+=(--audit)
    # An audit trusts only settings that are named.
    for config in agent-validate.yaml agent-validate.yml; do
      [[ -f $config ]] && validate_flags+=("--config=$config") && break
    done
  fi
  [[ -n $INPUT_BASELINE ]] && validate_flags+=("--baseline=$INPUT_BASELINE")

  advice_only=
  is_on fail-on-eval "${INPUT_FAIL_ON_EVAL:-true}" || advice_only=1
  [[ -n $INPUT_RECORDING ]] && eval_flags+=("--replay=$INPUT_RECORDING")
  ! is_on fail-on-stale "${INPUT_FAIL_ON_STALE:-true}" && [[ -n $INPUT_RECORDING ]] && eval_flags+=(--allow-stale)
  IFS=$' \t\r\n' read -r -d '' -a words <<<"$INPUT_EVAL_FLAGS"
  eval_flags+=("${words[@]}")

  # Not pull_request_target, whose checkout is the base itself: nothing would seem to have changed.
  [[ $GITHUB_EVENT_NAME == pull_request && -n $BASE_SHA ]] || return 0
  if fetch_base; then
    # A changed workflow may ask more of every skill.
    git diff --quiet "$BASE_SHA...HEAD" -- .github/workflows && since=("--since=$BASE_SHA")
  else
    tell warning 'The base of the pull request could not be fetched, so everything is checked. Give actions/checkout "fetch-depth: 0".'
  fi
}

run_validate() {
  local status command=(agent validate "${since[@]}" "${validate_flags[@]}")
  "${command[@]}" --format github -- "${paths[@]}"
  status=$?
  if ((status > 1)); then
    tell error "validate could not run. The job's log says why."
  else
    "${command[@]}" --format markdown -- "${paths[@]}" >>"$GITHUB_STEP_SUMMARY" 2>/dev/null
    echo >>"$GITHUB_STEP_SUMMARY"
  fi
  return "$status"
}

run_eval() {
  local status log problems level=error
  log=$(mktemp "$RUNNER_TEMP/agent-eval.XXXXXX") && problems=$(mktemp "$RUNNER_TEMP/agent-eval.XXXXXX") || return
  [[ -n $advice_only ]] && level=warning
  # Stderr is shown as it comes, and kept.
  { agent eval --no-bundled "${since[@]}" "${eval_flags[@]}" --format github --log "$log" 2>&1 >&3 | tee "$problems" >&2; } 3>&1 |
    sed "s/^::error /::$level /"
  status=$?
  [[ -s $log ]] && agent eval --merge "$log" --format markdown >>"$GITHUB_STEP_SUMMARY" 2>/dev/null
  # Whoever gives a recording or flags expects cases.
  if [[ -z $INPUT_RECORDING$INPUT_EVAL_FLAGS ]] && grep -q '^error: This project has no datasets\.' "$problems"; then
    tell notice "There are no datasets in evals/ or tests/evals/, so only validate ran."
    return 0
  fi
  if ((status != 0)) && [[ -n $advice_only ]]; then
    tell warning "eval did not pass, but with fail-on-eval off it does not fail the job. The job's log has the details."
    return 0
  fi
  ((status == 2)) && tell error "eval could not run. The job's log says why."
  return "$status"
}

check() {
  local status=0
  read_inputs
  run_validate || status=$?
  run_eval || status=$((status > $? ? status : $?))
  return "$status"
}

case $1 in
  install) install ;;
  check) check ;;
  *)
    echo "usage: action.sh install|check" >&2
    exit 2
    ;;
esac
