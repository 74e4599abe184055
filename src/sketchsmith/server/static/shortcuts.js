/** Ctrl+Z and Ctrl+Shift+Z press these buttons, while their workspace is in sight. */
export function bindUndoKeys(undo, redo) {
  document.addEventListener("keydown", (event) => {
    const isUndoKey = (event.ctrlKey || event.metaKey) && event.key.toLowerCase() === "z";
    if (!isUndoKey || event.target.matches("textarea, [type=text], dialog *") || !undo.offsetParent) return;
    event.preventDefault();
    (event.shiftKey ? redo : undo).click();
  });
}
