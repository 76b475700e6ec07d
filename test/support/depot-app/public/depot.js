const $ = (selector) => document.querySelector(selector);
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
const post = (path, value) =>
  fetch(path, { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(value) });

function row({ id, label }) {
  const item = make("li");
  const remove = () => confirm("Remove it?") && fetch(`/api/parcels/${id}`, { method: "DELETE" }).then(render);
  item.append(
    make("span", { textContent: label }),
    make("button", { textContent: "Copy", onclick: () => navigator.clipboard.writeText(`parcel ${id}`) }),
    make("button", { textContent: "Remove", ariaLabel: `Remove ${label}`, onclick: remove }),
  );
  return item;
}

async function render() {
  const { parcels } = await (await fetch("/api/parcels")).json();
  $("ul").replaceChildren(...parcels.map(row));
  $("#who").textContent = `Hello, ${(await (await fetch("/api/me")).json()).name ?? "stranger"}`;
}

function listen() {
  const socket = new WebSocket(`ws://${location.host}/api/bell/front`);
  socket.onopen = () => $("#line").replaceChildren("Listening");
  socket.onclose = () => {
    $("#line").replaceChildren("Reconnecting");
    setTimeout(listen, 200);
  };
}

$("form").onsubmit = (event) => {
  event.preventDefault();
  post("/api/parcels", { label: $("[name=label]").value }).then(render, () => $("#who").append(" Not saved"));
};
$("[type=file]").onchange = ({ target }) => {
  const body = new FormData();
  body.set("file", target.files[0]);
  fetch("/api/photo", { method: "POST", body });
};
$("#sign-in").onclick = () => post("/api/session", { name: "page" }).then(render);
$("#clear").onclick = () => $("dialog").showModal();
$("dialog").onclose = () => $("dialog").returnValue === "yes" && $("ul").replaceChildren();
$("#year").textContent = `Year ${new Date().getFullYear()}`;

const faults = {
  throw: () => setTimeout(() => [][0].label),
  asset: () => document.body.append(make("img", { src: "/gone.png", alt: "" })),
  foreign: () => fetch("https://fonts.example.com/a.css").catch(() => {}),
  wide: () => document.body.append(make("div", { style: "width: 900px; height: 9px" })),
  unlabelled: () => $("main").append(make("input")),
  alert: () => alert("1"),
  status: () => fetch("/api/misc/teapot"),
};
faults[location.search.slice(1)]?.();
listen();
render();
