import assert from "node:assert/strict";
import { workspace } from "../../../tests/support/cli.js";
import { ENCODERS } from "../../support/encoding.ts";
import { readTextPiece } from "./text.ts";

function readInPieces(bytes, size) {
  using space = workspace({ "a.txt": new Uint8Array(bytes) });
  let text = "";
  for (let from = { offset: 0 }; from;) {
    const piece = readTextPiece(space.path("a.txt"), "a.txt", from, size);
    text += piece.text;
    from = piece.next;
  }
  return text;
}

Deno.test("text is the same wherever it is cut, and however late its first accent comes", () => {
  for (let lead = 0; lead < 20; lead++) {
    const western = `${"x".repeat(lead)}é\u00a05 € and then plain words, ©®±½ ü`;
    assert.equal(readInPieces(ENCODERS["windows-1252"](western), 8), western);
    const text = `${western}😀😀東京\uFEFF`;
    assert.equal(readInPieces(ENCODERS["utf-8"](text), 8), text);
    for (const encoding of ["utf-8", "utf-16le", "utf-16be"]) {
      assert.equal(readInPieces(ENCODERS[encoding](`\uFEFF${text}`), 8), text);
    }
  }
  assert.equal(readInPieces([], 8), "");
});

Deno.test("a file that changes its encoding, or is not text, is refused", () => {
  const [utf8, western] = ["utf-8", "windows-1252"].map((name) => ENCODERS[name]("café, and more "));
  assert.throws(() => readInPieces([...utf8, ...western], 8), /starts as UTF-8 and goes on as other text/);
  assert.throws(() => readInPieces([...western, ...utf8], 8), /starts as WINDOWS-1252/);
  assert.throws(() => readInPieces([0x89, 0x50, 0, 0], 8), /a.txt is not text/);
  assert.throws(() => readInPieces([0xff, 0xfe, 0x61], 8), /not valid UTF-16LE/);
});
