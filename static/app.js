// Every page works without this file.

for (const button of document.querySelectorAll(".snippet [data-copied]")) {
  const code = button.closest(".snippet").querySelector("code");
  const label = button.querySelector("span");
  const resting = label.textContent;
  button.hidden = false;
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(code.textContent.trim());
      label.textContent = button.dataset.copied;
      setTimeout(() => (label.textContent = resting), 2000);
    } catch {
      // Browsers keep the clipboard from pages served over plain HTTP.
      getSelection().selectAllChildren(code);
    }
  });
}
