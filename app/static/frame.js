// Shows the HTML of props.value in a sandboxed frame. vis-network is fetched once, not sent with every graph.
let frame, currentHtml, pendingHtml, height;

// A failed download is not cached, so the next graph retries it.
function fetchLibrary() {
  window.graphLibrary ??= fetch(window.gradio_config.root + props.libraryUrl).then((response) => response.text());
  window.graphLibrary.catch(() => delete window.graphLibrary);
  return window.graphLibrary;
}

async function updateFrame() {
  const library = props.libraryUrl && (await fetchLibrary());
  if (props.value?.html === currentHtml) return;
  currentHtml = props.value?.html;
  pendingHtml = library ? currentHtml?.replace(props.libraryPlaceholder, () => library) : currentHtml;
  frame?.remove();
  loadPendingHtml();
}

// Loading waits until the tab is open: in Chromium, a frame that is revealed while it loads can stay blank.
function loadPendingHtml() {
  if (!pendingHtml || !element.offsetWidth) return;
  frame = element.querySelector("template").content.firstElementChild.cloneNode();
  frame.style.height = height ?? "";
  element.prepend(frame);
  frame.getBoundingClientRect(); // forces layout before the frame loads
  frame.addEventListener("load", postSelectedSpan);
  [frame.srcdoc, pendingHtml] = [pendingHtml, undefined];
}

function postSelectedSpan() {
  frame?.contentWindow?.postMessage({ span: window.absa.selectedSpan }, "*");
}

window.addEventListener("span-selected", postSelectedSpan);
window.addEventListener("message", ({ source, data }) => {
  if (source === frame?.contentWindow && data.graphHeight) frame.style.height = height = `${data.graphHeight}px`;
});
new ResizeObserver(() => requestAnimationFrame(loadPendingHtml)).observe(element);
watch("value", updateFrame);
updateFrame();
