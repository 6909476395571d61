name: Check Agent Skills
description: Validates and evaluates the skills that a pull request changes, with annotations and a job summary.
branding: { icon: check-circle, color: green }

inputs:
  paths:
    description: Skills or folders of skills, one on each line, from the repository's root and with no globs. By default, the project's.
    default: ""
  strict:
    description: Whether warnings of validate fail the job.
    default: "false"
  baseline:
    description: A file of accepted findings, written by validate --update-baseline.
    default: ""
  audit:
    description: Whether to add what each skill can do to the machine that installs it. The audit trusts the repository's agent-validate.yaml.
    default: "false"
  targets:
    description: Runtimes whose limits to check, such as "claude codex", or "all".
    default: ""
  recording:
    description: The folder that eval replays. Without one or a model, the offline router selects, and no other check can run.
    default: ""
  fail-on-eval:
    description: Whether an eval that does not pass fails the job. With "false", it only advises.
    default: "true"
  fail-on-known:
    description: Whether a pull request also fails for cases that already fail on its base.
    default: "false"
  fail-on-stale:
    description: Whether stale or unrecorded cases fail the job.
    default: "true"
  eval-flags:
    description: More flags for eval, such as "--sandbox --min-pass-rate 0.9". They are split at spaces.
    default: ""
  shard:
    description: The part of the cases to run, such as "1/4". Its log is left in the runner's temporary folder, as agent-shard-1.jsonl. Only the first shard validates.
    default: ""

runs:
  using: composite
  steps:
    - name: Install agent
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/scripts/action.sh" install
    - name: Fetch the base
      id: base
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/scripts/action.sh" base
      env:
        BASE_SHA: ${{ github.event.pull_request.base.sha }}
    - name: Validate
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/scripts/action.sh" validate
      env:
        SINCE: ${{ steps.base.outputs.since }}
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_STRICT: ${{ inputs.strict }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_AUDIT: ${{ inputs.audit }}
        INPUT_TARGETS: ${{ inputs.targets }}
        INPUT_SHARD: ${{ inputs.shard }}
    - name: Evaluate
      if: ${{ !cancelled() && steps.base.outcome == 'success' }}
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/scripts/action.sh" eval
      env:
        SINCE: ${{ steps.base.outputs.base }}
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_RECORDING: ${{ inputs.recording }}
        INPUT_FAIL_ON_EVAL: ${{ inputs.fail-on-eval }}
        INPUT_FAIL_ON_KNOWN: ${{ inputs.fail-on-known }}
        INPUT_FAIL_ON_STALE: ${{ inputs.fail-on-stale }}
        INPUT_EVAL_FLAGS: ${{ inputs.eval-flags }}
        INPUT_SHARD: ${{ inputs.shard }}
    # This comes last, so that the job's summary leads with regressions.
    - name: Summarise the validation
      if: ${{ !cancelled() }}
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/scripts/action.sh" summary
