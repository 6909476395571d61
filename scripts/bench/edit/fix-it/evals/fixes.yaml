# yaml-language-server: $schema=../../../../../docs/dataset.schema.json
# These cases are model-written and model-labelled. Each check also fails if the rest of the file is lost.
evaluators:
  - ToolWasCalled: edit_file
cases:
  - name: operator
    inputs: add() in calc.py subtracts instead of adding. Fix it.
    files:
      calc.py: "def add(a, b):\n    return a - b\n\n\ndef double(a):\n    return a * 2\n"
    evaluators:
      - CommandSucceeds: python3 -c "import calc; assert (calc.add(2, 3), calc.double(4)) == (5, 8)"
  - name: setting_with_crlf
    inputs: Change the port in server.ini to 9090.
    files:
      server.ini: "[server]\r\nhost = localhost\r\nport = 8080\r\n"
    evaluators:
      - CommandSucceeds: printf '[server]\r\nhost = localhost\r\nport = 9090\r\n' | cmp - server.ini
  - name: typo
    inputs: Correct the misspelt word in notes.md
    files:
      notes.md: "# Orders\n\nYou will recieve a receipt by email.\nRefunds take five days.\n"
    evaluators:
      - CommandSucceeds: printf '# Orders\n\nYou will receive a receipt by email.\nRefunds take five days.\n' | cmp - notes.md
  - name: off_by_one
    inputs: mean([2, 4]) in stats.py gives 6 but should give 3. Fix the bug.
    files:
      stats.py: "def mean(values):\n    total = sum(values)\n    return total / (len(values) - 1)\n"
    evaluators:
      - CommandSucceeds: python3 -c "import stats; assert (stats.mean([2, 4]), stats.mean([5])) == (3, 5)"
  - name: comparison
    inputs: In age.py, someone who is exactly 18 should count as an adult. Please fix that.
    files:
      age.py: "ADULT_AGE = 18\n\n\ndef is_adult(age):\n    return age > ADULT_AGE\n"
    evaluators:
      - CommandSucceeds: python3 -c "from age import *; assert is_adult(18) and not is_adult(17) and ADULT_AGE == 18"
