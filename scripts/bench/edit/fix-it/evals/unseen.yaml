# yaml-language-server: $schema=../../../../../docs/dataset.schema.json
# These cases are model-written and model-labelled. They are held out: never use them for tuning.
evaluators:
  - ToolWasCalled: edit_file
cases:
  - name: wrong_extreme
    inputs: cheapest() in shop.py returns the dearest price. Please fix that.
    files:
      shop.py: "def cheapest(prices):\n    return max(prices)\n\n\ndef total(prices):\n    return sum(prices)\n"
    evaluators:
      - CommandSucceeds: python3 -c "import shop; assert (shop.cheapest([4, 2, 9]), shop.total([1, 2])) == (2, 3)"
  - name: switch_with_crlf
    inputs: turn debug off in app.cfg
    files:
      app.cfg: "[app]\r\nname = ledger\r\ndebug = true\r\n"
    evaluators:
      - CommandSucceeds: printf '[app]\r\nname = ledger\r\ndebug = false\r\n' | cmp - app.cfg
  - name: spelling
    inputs: There is one spelling mistake in hours.txt. Fix it.
    files:
      hours.txt: "We open at nine.\nThe shop is closed on Wensday.\nDogs are welcome.\n"
    evaluators:
      - CommandSucceeds: printf 'We open at nine.\nThe shop is closed on Wednesday.\nDogs are welcome.\n' | cmp - hours.txt
  - name: short_range
    inputs: count_to(3) in steps.py should give [1, 2, 3], but the 3 is missing. Fix the bug.
    files:
      steps.py: "def count_to(n):\n    return list(range(1, n))\n"
    evaluators:
      - CommandSucceeds: python3 -c "import steps; assert (steps.count_to(3), steps.count_to(1)) == ([1, 2, 3], [1])"
  - name: version
    inputs: Bump the version in package.json to 2.0.0.
    files:
      package.json: "{\n  \"name\": \"ledger\",\n  \"version\": \"1.7.3\",\n  \"private\": true\n}\n"
    evaluators:
      - CommandSucceeds: "python3 -c \"import json; assert json.load(open('package.json')) == {'name': 'ledger', 'version': '2.0.0', 'private': True}\""
