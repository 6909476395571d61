#!/usr/bin/env bash
# The steps of action.yml. It has to run on the bash 3.2 of macOS, where `set -u` rejects an empty array.
set -o pipefail

# How far back a shallow clone is fetched before all of its history is.
DEPTH=100
# GitHub keeps the first ten annotations of each level, and counts all the steps of an action as one.
VALIDATE_SHARE=5
HELD=$RUNNER_TEMP/agent-annotations
VALIDATION=$RUNNER_TEMP/agent-validation.md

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

# Gives eval the base of a pull request, and validate the same unless it is to check everything.
find_base() {
  # Not pull_request_target, whose checkout is the base itself: nothing would seem to have changed.
  [[ $GITHUB_EVENT_NAME == pull_request && -n $BASE_SHA ]] || return 0
  if ! fetch_base; then
    tell warning 'The base of the pull request could not be fetched, so everything is checked. Give actions/checkout "fetch-depth: 0".'
    return
  fi
  echo "base=$BASE_SHA" >>"$GITHUB_OUTPUT"
  # A changed workflow may ask more of every skill. eval sees that by itself, and runs every case.
  if git diff --quiet "$BASE_SHA...HEAD" -- .github/workflows; then
    echo "since=$BASE_SHA" >>"$GITHUB_OUTPUT"
  else
    tell notice "This pull request changes a workflow, so everything is checked."
  fi
}

# read_inputs FLAG: the inputs of both commands. FLAG is given the base of a pull request.
read_inputs() {
  local path
  paths=() flags=() shard=
  while read -r path; do
    [[ -n $path ]] && paths+=("$path")
  done <<<"${INPUT_PATHS//$'\r'/}"
  [[ -n $SINCE ]] && flags+=("$1=$SINCE")
  [[ -n $INPUT_SHARD ]] || return 0
  if [[ ! $INPUT_SHARD =~ ^([1-9][0-9]*)/[1-9][0-9]*$ ]]; then
    echo "::error title=agent::The input shard must be I/N, such as 1/4."
    exit 2
  fi
  shard=${BASH_REMATCH[1]}
}

# Passes on the first annotations of each level, and saves the rest for after those of eval.
leave_room() {
  HELD=$HELD awk -v most="$VALIDATE_SHARE" '
    /^::(error|warning|notice) / && ++seen[$1] > most { print > ENVIRON["HELD"]; next }
    { print }'
}

run_validate() {
  local status words word config
  read_inputs --since
  ((${shard:-1} == 1)) || return 0
  IFS=$', \t\r\n' read -r -d '' -a words <<<"$INPUT_TARGETS"
  for word in "${words[@]}"; do flags+=("--target=$word"); done
  is_on strict "${INPUT_STRICT:-false}" && flags+=(--strict)
  if is_on audit "${INPUT_AUDIT:-false}"; then
    flags+=(--audit)
    # An audit trusts only settings that are named.
    for config in agent-validate.yaml agent-validate.yml; do
      [[ -f $config ]] && flags+=("--config=$config") && break
    done
  fi
  [[ -n $INPUT_BASELINE ]] && flags+=("--baseline=$INPUT_BASELINE")

  agent validate "${flags[@]}" --format github -- "${paths[@]}" | leave_room
  status=$?
  if ((status > 1)); then
    tell error "validate could not run. The job's log says why."
  else
    agent validate "${flags[@]}" --format markdown -- "${paths[@]}" >"$VALIDATION" 2>/dev/null
  fi
  return "$status"
}

run_eval() {
  local status path words word log problems level=error narrow=--against
  is_on fail-on-known "${INPUT_FAIL_ON_KNOWN:-false}" && narrow=--since
  IFS=$' \t\r\n' read -r -d '' -a words <<<"$INPUT_EVAL_FLAGS"
  for word in "${words[@]}"; do
    # eval refuses these with --against.
    case ${word%%=*} in --since | --record | --regrade) narrow=--since ;; esac
  done
  read_inputs "$narrow"
  log=$(mktemp "$RUNNER_TEMP/agent-eval.XXXXXX") && problems=$(mktemp "$RUNNER_TEMP/agent-eval.XXXXXX") || return
  [[ -n $shard ]] && log=$RUNNER_TEMP/agent-shard-$shard.jsonl && flags+=("--shard=$INPUT_SHARD")
  for path in "${paths[@]}"; do
    path=${path%SKILL.md}
    flags+=("--skills-dir=${path:-.}")
  done
  is_on fail-on-eval "${INPUT_FAIL_ON_EVAL:-true}" || level=warning
  [[ -n $INPUT_RECORDING ]] && flags+=("--replay=$INPUT_RECORDING")
  ! is_on fail-on-stale "${INPUT_FAIL_ON_STALE:-true}" && [[ -n $INPUT_RECORDING ]] && flags+=(--allow-stale)

  # Stderr is shown as it comes, and kept.
  { agent eval --no-bundled "${flags[@]}" "${words[@]}" --format github --log "$log" 2>&1 >&3 | tee "$problems" >&2; } 3>&1 |
    sed "s/^::error /::$level /"
  status=$?
  # The job that merges the shards writes their summary.
  [[ -s $log && -z $shard ]] && agent eval --merge "$log" --format markdown >>"$GITHUB_STEP_SUMMARY" 2>/dev/null
  # Whoever gives a recording, flags or a shard expects cases.
  if [[ -z $INPUT_RECORDING$INPUT_EVAL_FLAGS$shard ]] && grep -q '^error: This project has no datasets\.' "$problems"; then
    tell notice "There are no datasets in evals/ or tests/evals/, so only validate ran."
    return 0
  fi
  if ((status != 0)) && [[ $level == warning ]]; then
    tell warning "eval did not pass, but with fail-on-eval off it does not fail the job. The job's log has the details."
    return 0
  fi
  if ((status == 2)); then
    tell error "eval could not run. The job's log says why."
    # Indented text is a block of code, in which nothing is markup.
    sed -n 's/^error: /    /p' "$problems" >>"$GITHUB_STEP_SUMMARY"
  fi
  return "$status"
}

case $1 in
  install) install ;;
  base) find_base ;;
  validate) run_validate ;;
  eval)
    trap '[[ -f $HELD ]] && cat "$HELD" && rm "$HELD"' EXIT
    run_eval
    ;;
  summary) [[ ! -f $VALIDATION ]] || { cat "$VALIDATION" && rm "$VALIDATION"; } >>"$GITHUB_STEP_SUMMARY" ;;
  *)
    echo "usage: action.sh install|base|validate|eval|summary" >&2
    exit 2
    ;;
esac
