# yaml-language-server: $schema=../../../docs/dataset.schema.json
# These cases are model-written and model-labelled. They are held out: never use them for tuning.
#
# The skills are not in this repository. Copy them unchanged into one folder, and give that and `skills` to
# --skills-dir.
#   Repository: https://github.com/github/awesome-copilot
#   Commit:     ab7544d03d4c49fdd07f5958e1888ad39c4118e2
#   Licence:    MIT, copyright GitHub, Inc.
#   Folders, under skills/: bug-reproduction-brief, conventional-branch, csharp-async, csharp-xunit,
#     debian-linux-triage, exam-ready, java-docs, multi-stage-dockerfile, react19-test-patterns,
#     vscode-ext-localization
name: held_out_public
description: Public skills that hold only instructions are loaded, and the answer follows them.
http: []
cases:
  - name: vague_bug
    inputs: >-
      support says the export button sometimes gives an empty pdf, like 3 times in 10, firefox on staging. dont fix
      it, just get it into shape so a dev can reproduce it. short pls
    evaluators:
      - SkillWasLoaded: bug-reproduction-brief
      - ResponseMatches: 'Expected\W[\s\S]*Actual\W[\s\S]*(empty|blank)'
      - ResponseMatches: 'Reproduced\W'
      - ResponseMatches: 'Unknowns\W'
      - ResponseContains: firefox
  - name: urgent_branch
    inputs: >-
      prod is on fire, coupon codes crash the Payment Page, ticket 482. what do i call my git branch? just the name
      ill make it myself
    evaluators:
      - SkillWasLoaded: conventional-branch
      - ResponseMatches:
          pattern: '\bhotfix/(?=[a-z0-9-]*482)(?=[a-z0-9-]*(coupon|payment))[a-z0-9]+(-[a-z0-9]+)+(?![\w-])'
          case_sensitive: true
  - name: blocking_call
    inputs: >-
      this c# freezes our whole app, whats the proper async way to write it? public string LoadPrices() { return
      client.GetStringAsync(url).Result; }
    evaluators:
      - SkillWasLoaded: csharp-async
      - ResponseMatches: { pattern: 'Task<string>\s+LoadPricesAsync\(', case_sensitive: true }
      - ResponseMatches: '(await|return|=>)\s+_?client\.GetStringAsync\([^)]*\)(?!\.Result)'
  - name: postage_test
    inputs: >-
      new to xunit. need one test for Postage.Cost(int grams) that covers 100 gives 2, 500 gives 4 and 2000 gives 9
      without me copy pasting it three times
    evaluators:
      - SkillWasLoaded: csharp-xunit
      - ResponseContains: "[Theory]"
      - ResponseMatches: '\b2000, ?9'
      - ResponseContains: Assert.Equal
      - ResponseMatches: 'void [a-z0-9]*Cost[a-z0-9]*_[a-z0-9]+_\w+\('
  - name: interrupted_upgrade
    inputs: >-
      power went mid upgrade on my debian 12 box (the one the family photos are on) and now apt just says dpkg was
      interrupted. what do i do, keep it brief
    evaluators:
      - SkillWasLoaded: debian-linux-triage
      - ResponseMatches: "dpkg --configure (-a|--pending)"
      - ResponseMatches: '^[#*\d. -]*Remediation'
      - ResponseMatches: '^[#*\d. -]*Validation'
      - ResponseMatches: '^[#*\d. -]*(Rollback|Cleanup)'
  - name: osmosis_cram
    inputs: >-
      bio exam in the morning help, its multiple choice. only thing left on the syllabus is osmosis. my notes: water
      moves thru a partially permeable membrane from dilute to concentrated, needs no energy, plant cells go turgid
      in pure water
    evaluators:
      - SkillWasLoaded: exam-ready
      - ResponseMatches: 'Definition\W[\s\S]*membrane'
      - ResponseContains: MCQ trick
      - ResponseContains: Practice question
  - name: method_comment
    inputs: >-
      pr got bounced for no javadoc, can u add it: public int seatsLeft(int booked) { if (booked < 0) throw new
      IllegalArgumentException(); return capacity - booked; }
    evaluators:
      - SkillWasLoaded: java-docs
      - ResponseMatches: { pattern: '@param booked\s+[a-z].*[^.\s][ \t]*$', case_sensitive: true }
      - ResponseMatches: '@return\s+\S'
      - ResponseMatches: '@(throws|exception)\s+IllegalArgumentException'
  - name: smaller_image
    inputs: >-
      docker image for my go api is like 1.1gb and ops are moaning. go 1.22, main.go in the root, port 8080. paste me
      a better dockerfile here, no lecture
    evaluators:
      - SkillWasLoaded: multi-stage-dockerfile
      - ResponseMatches: '^\s*FROM .*golang:1\.22\S* AS \w+'
      - ResponseContains: go build
      - ResponseMatches: '^\s*COPY .*--from='
      - ResponseMatches: '^\s*USER (?!root\b|0\b)\S|^\s*FROM \S+nonroot'
  - name: broken_test_imports
    inputs: >-
      bumped to react 19 and half the tests died. what do these two lines turn into: import { act, Simulate } from
      'react-dom/test-utils'; Simulate.click(saveBtn);
    evaluators:
      - SkillWasLoaded: react19-test-patterns
      - ResponseMatches: 'import \{ ?act ?\} from .react[^-\w/]'
      - ResponseMatches: 'fireEvent[^}]*\} from .@testing-library/react'
      - ResponseContains: fireEvent.click(saveBtn)
  - name: extension_in_german
    inputs: >-
      someone asked for my vscode extention in german. ive got command titles in package.json and a few popup
      messages in the ts code, which files do i need to add? just the names
    evaluators:
      - SkillWasLoaded: vscode-ext-localization
      - ResponseMatches: 'package\.nls\.de(-de)?\.json'
      - ResponseMatches: 'bundle\.l10n\.de(-de)?\.json'
