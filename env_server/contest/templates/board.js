// Swaps in a fresh copy of the page every few seconds, runs the countdown, and filters by alias.
const find = document.getElementById("find");
const serverTime = () => Number(document.getElementById("board").dataset.time);
// The countdown follows the server's clock. A snapshot is never from the future, so keep the largest lead.
let lead = serverTime() - Date.now() / 1000;

function tick() {
  for (const clock of document.querySelectorAll("[data-until]")) {
    const left = Math.max(0, Math.ceil(clock.dataset.until - lead - Date.now() / 1000));
    const days = Math.floor(left / 86400);
    const digits = new Date(left * 1000).toISOString().slice(left < 3600 ? 14 : 11, 19);
    clock.textContent = days ? `${days} d ${digits}` : digits;
  }
}

function filter() {
  const wanted = find.value.trim().toLowerCase();
  document.body.classList.toggle("finding", wanted !== "");
  for (const row of document.querySelectorAll("[data-alias]")) {
    row.hidden = !row.dataset.alias.toLowerCase().includes(wanted);
  }
}

async function refresh() {
  try {
    const response = await fetch(location.href, { signal: AbortSignal.timeout(15000) });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    document.getElementById("board").replaceWith(document.adoptNode(page.getElementById("board")));
    lead = Math.max(lead, serverTime() - Date.now() / 1000);
    document.getElementById("offline").hidden = true;
    tick();
    filter();
  } catch {
    document.getElementById("offline").hidden = false;
  }
  setTimeout(refresh, 3000);
}

find.addEventListener("input", filter);
tick();
setInterval(tick, 250);
setTimeout(refresh, 3000);
