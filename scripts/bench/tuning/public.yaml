# yaml-language-server: $schema=../../../docs/dataset.schema.json
# These cases are model-written and model-labelled. They are for tuning, so never report a score on them as unseen.
#
# The skills are not in this repository. Copy them unchanged into one folder, and give that and `skills` to
# --skills-dir.
#   Repository: https://github.com/github/awesome-copilot
#   Commit:     ab7544d03d4c49fdd07f5958e1888ad39c4118e2
#   Licence:    MIT, copyright GitHub, Inc.
#   Folders, under skills/: arch-linux-triage, aspnet-minimal-api-openapi, conventional-commit,
#     javascript-typescript-jest, javax-to-jakarta-migration, next-intl-add-language, pytest-coverage,
#     react18-string-refs, react19-source-patterns, vscode-ext-commands
name: tuning_public
description: Questions and small edits for public skills that have instructions and no tools, in untidy words.
http: []
cases:
  - name: arch_bluetooth
    inputs: ran pacman -Syu last night and now bluetooth is dead. help. keep it short
    evaluators: [{ ResponseContains: journalctl }, { ResponseMatches: rollback|cleanup }]
  - name: arch_keyring
    inputs: arch box says "invalid or corrupted package (PGP signature)" on every install, what do i type
    evaluators: [{ ResponseMatches: keyring|pacman-key }, { ResponseMatches: validation|verif }]
  - name: arch_in_portuguese
    inputs: No meu Arch o sshd não arranca desde a atualização. Que comandos uso para ver o que se passa?
    evaluators: [{ ResponseContains: systemctl }, { ResponseContains: journalctl }]
  - name: api_get_by_id
    inputs: asp.net minimal api, just the one endpoint pls, GET a todo by id or 404
    evaluators: [{ ResponseContains: MapGet }, { ResponseContains: TypedResults }]
  - name: api_operation_id
    inputs: swagger shows no operationId for my minimal api endpoints, how do i give them one
    evaluators: [{ ResponseContains: WithName }]
  - name: api_prefix
    inputs: got like 12 minimal api routes all starting /orders in Program.cs, tidier way?
    evaluators: [{ ResponseContains: MapGroup }]
  - name: commit_for_a_fix
    inputs: need a conventional commit msg, i stopped the login form crashing on empty passwords. just the message
    evaluators: [{ ResponseMatches: 'fix(\(.+\))?: \w' }]
  - name: commit_that_breaks
    inputs: "commit message for this?? added oauth to the api and old api keys dont work any more. we do the feat: fix: thing"
    evaluators: [{ ResponseMatches: 'feat(\(.+\))?!?: \w' }, { ResponseMatches: "BREAKING CHANGE|!:" }]
  - name: commit_from_a_file
    inputs: what i did today is in done.txt, turn it into a conventional commit message
    files: {
      done.txt: "Rewrote the install section of the README, which still told people to use Python 2.\n",
    }
    evaluators: [{ ResponseMatches: 'docs(\(.+\))?: \w' }, { ResponseMatches: install|readme }]
  - name: jest_leaking_mocks
    inputs: my jest mocks keep leaking from one test into the next ugh
    evaluators: [{ ResponseContains: resetAllMocks }, { ResponseContains: afterEach }]
  - name: jest_test_file
    inputs: knock up a jest test for slug.js and save it next to it
    files: { slug.js: "exports.slug = (text) => text.trim().toLowerCase().replaceAll(' ', '-');\n" }
    evaluators: [{ FileContains: { path: "slug.test.*", text: expect( } }]
  - name: jest_rejection
    inputs: jest - how do i check that fetchUser(-1) fails? its a promise
    evaluators: [{ ResponseContains: rejects }]
  - name: jakarta_which_imports
    inputs: moving to tomcat 11. i import javax.servlet.Filter and javax.crypto.Cipher, what do those become
    evaluators: [{ ResponseContains: jakarta.servlet }, { ResponseNotContains: jakarta.crypto }]
  - name: jakarta_dependency
    inputs: whats the jakarta replacement for javax.validation:validation-api in maven, with the version
    evaluators: [{ ResponseContains: jakarta.validation-api }, { ResponseContains: 3.0.2 }]
  - name: jakarta_edit
    inputs: switch Pet.java over to jakarta for me
    files:
      Pet.java: "import javax.persistence.Entity;\nimport javax.sql.DataSource;\n\n@Entity\nclass Pet {\n  DataSource source;\n}\n"
    evaluators:
      - FileContains: { path: Pet.java, text: import jakarta.persistence.Entity; }
      - FileContains: { path: Pet.java, text: import javax.sql.DataSource; }
  - name: intl_which_files
    inputs: we want polish on our next-intl site. dont do it yet, just which files will i have to touch
    evaluators: [{ ResponseContains: routing.ts }, { ResponseContains: language-toggle }]
  - name: intl_routing_edit
    inputs: next-intl app, add dutch (nl) to the locales in src/i18n/routing.ts, only that for now
    files:
      src/i18n/routing.ts: "export const routing = defineRouting({\n  locales: ['en', 'de'],\n  defaultLocale: 'en',\n});\n"
    evaluators:
      - FileContains: { path: src/i18n/routing.ts, text: "'de', 'nl'" }
      - FileContains: { path: src/i18n/routing.ts, text: "defaultLocale: 'en'" }
  - name: intl_messages
    inputs: adding spanish to our next-intl app, make the messages file from messages/en.json
    files: { messages/en.json: '{ "greeting": "Hello", "thanks": "Thank you" }' }
    evaluators: [
      { FileContains: { path: messages/es.json, text: Gracias } },
      { FileUnchanged: messages/en.json },
    ]
  - name: coverage_command
    inputs: whats the pytest incantation to see which lines of my billing module arent covered
    evaluators: [{ ResponseContains: --cov=billing }, { ResponseContains: annotate }]
  - name: coverage_marks
    inputs: pytest coverage spat out files with ! at the start of some lines, is that bad
    evaluators: [{ ResponseMatches: not (been )?(covered|executed|tested)|uncovered|n't covered }]
  - name: coverage_report
    inputs: which function have my pytest tests missed? coverage output is cov_annotate/cart.py,cover
    files:
      cov_annotate/cart.py,cover: "> def add(cart, item):\n>     cart.append(item)\n> def empty_out(cart):\n!     cart.clear()\n"
    evaluators: [{ ResponseContains: empty_out }]
  - name: refs_snippet
    inputs: react keeps warning about string refs. i have <input ref="email" /> and this.refs.email.focus(), what instead
    evaluators: [{ ResponseContains: createRef }, { ResponseMatches: 'this\.email\w*\.current' }]
  - name: refs_in_a_list
    inputs: string refs in a loop, like ref={`row${id}`}, whats the recommended way to migrate those
    evaluators: [{ ResponseMatches: 'new Map\(' }]
  - name: refs_when_removed
    inputs: which react version actually kills this.refs.foo string refs? not just warns
    evaluators: [{ ResponseMatches: '\b19\b' }]
  - name: react19_render
    inputs: upgraded to react 19 and ReactDOM.render(<App/>, el) blows up
    evaluators: [{ ResponseContains: createRoot }]
  - name: react19_use_ref_edit
    inputs: get Timer.jsx ready for react 19, i think its just the useRef
    files: {
      Timer.jsx: "export function Timer() {\n  const handle = useRef();\n  return <span ref={handle} />;\n}\n",
    }
    evaluators:
      - FileContains: { path: Timer.jsx, text: useRef(null) }
      - FileContains: { path: Timer.jsx, text: "<span ref={handle} />" }
  - name: react19_in_german
    inputs: Wir migrieren auf React 19. Was nehme ich statt unmountComponentAtNode?
    evaluators: [{ ResponseContains: root.unmount }]
  - name: vscode_side_bar_name
    inputs: my vscode extension is called pomo, adding a refresh command thats only for the side bar. what should its id be
    evaluators: [{ ResponseMatches: '_pomo\.refresh\w*#sideBar' }]
  - name: vscode_palette_entry
    inputs: gimme the contributes.commands json for a normal "Start timer" palette command in my vs code extension
    evaluators: [{ ResponseContains: '"title"' }, { ResponseContains: '"category"' }]
  - name: vscode_title_edit
    inputs: "typo in my vscode extension's command title in package.json, says Strat timer. sort it out"
    files:
      package.json: |
        {
          "name": "pomo",
          "contributes": {
            "commands": [{ "command": "pomo.start", "title": "Strat timer", "category": "Pomo" }]
          }
        }
    evaluators:
      - FileContains: { path: package.json, text: '"title": "Start timer"' }
      - FileContains: { path: package.json, text: '"name": "pomo"' }
