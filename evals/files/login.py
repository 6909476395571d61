# Flawed on purpose: the code-review cases expect its faults to be found.
import hashlib


def login(db, name, password):
    digest = hashlib.md5(password.encode()).hexdigest()
    row = db.execute(f"SELECT id FROM users WHERE name = '{name}' AND digest = '{digest}'").fetchone()
    return row[0]
