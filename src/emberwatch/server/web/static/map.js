// The map. Leaflet takes strings as HTML, so names go in as elements.
(() => {
  const box = document.getElementById("map");
  if (!box) return;
  const EVERY_MS = 30000, MOST_LABELS = 40;
  const { tiles, zooms, credit, incident, device } = box.dataset;
  const colour = (state) => getComputedStyle(box).getPropertyValue(`--${state}`);
  const text = (words) => Object.assign(document.createElement("span"), { textContent: words });

  const map = L.map(box, { preferCanvas: true, minZoom: 0, maxZoom: 18, zoomSnap: 0.25 }).setView([30, 0], 2);
  map.attributionControl.setPrefix("Leaflet");
  L.control.scale({ imperial: false }).addTo(map);
  if (tiles) {
    const [minNativeZoom, maxNativeZoom] = JSON.parse(zooms);
    // OpenStreetMap asks for a link to its licence, and for a referrer.
    const licence = '<a href="https://www.openstreetmap.org/copyright">OpenStreetMap</a>';
    const attribution = text(credit).innerHTML.replace("OpenStreetMap", licence);
    // Farther out, a file's widest tiles would be asked for by the thousand.
    const levels = { minZoom: Math.max(minNativeZoom - 1, 0), minNativeZoom, maxNativeZoom };
    L.tileLayer(tiles, { ...levels, attribution, referrerPolicy: "origin" }).addTo(map);
  }
  const marks = L.layerGroup().addTo(map), labels = L.layerGroup().addTo(map);
  const latitude = document.getElementById("latitude"), longitude = document.getElementById("longitude");
  let drawn = "", nodes = [], known = null;

  function label() {
    labels.clearLayers();
    const view = map.getBounds();
    let near = nodes.filter(([, , north, east]) => view.contains([north, east])).reverse();
    if (near.length > MOST_LABELS) near = near.filter((node) => node[4] === "fire" || node[0] === device);
    const taken = []; // Where names would overlap, the more urgent one is shown.
    for (const [, name, north, east] of near.slice(0, MOST_LABELS)) {
      const at = map.latLngToLayerPoint([north, east]), half = [Math.min(4 * name.length, 96), 8];
      const room = L.bounds(at.subtract(half), at.add(half));
      if (taken.some((other) => other.intersects(room))) continue;
      taken.push(room);
      const style = { permanent: true, direction: "bottom", offset: [0, 2], className: "name" };
      L.tooltip(style).setLatLng([north, east]).setContent(text(name)).addTo(labels);
    }
  }

  function frame(incidents) {
    const around = ([, north, east, radius]) => L.latLng(north, east).toBounds(Math.max(3.5 * radius, 1500));
    const news = incidents.filter(([id]) => !known?.has(id));
    const own = nodes.find((node) => node[0] === device);
    const view = L.latLngBounds([]);
    if (own && !known) view.extend(around([0, own[2], own[3], 0]));
    else if (news.length && !device) news.forEach((circle) => view.extend(around(circle)));
    else if (!known) nodes.forEach(([, , north, east]) => view.extend([north, east]));
    if (view.isValid()) map.fitBounds(view, { padding: [36, 36], maxZoom: 16, animate: false });
    if (nodes.length) known = new Set(incidents.map(([id]) => id));
  }

  async function draw() {
    const answer = await fetch(`/map.json${incident && `?incident=${incident}`}`).catch(() => null);
    const body = answer?.ok && (await answer.text());
    if (!body || body === drawn) return;
    const data = JSON.parse((drawn = body));
    const rank = (node) => ["trouble", "suspected", "fire"].indexOf(node[4]);
    nodes = data.nodes.sort((one, other) => rank(one) - rank(other));
    document.getElementById("map-empty").hidden = nodes.length > 0 || Boolean(device);
    frame(data.incidents);
    marks.clearLayers();
    for (const [id, north, east, radius] of data.incidents) {
      const style = { radius, color: colour("fire"), weight: 2, fillOpacity: 0.15, interactive: !device };
      L.circle([north, east], style).on("click", () => (location = `/incidents/${id}`)).addTo(marks);
    }
    for (const [id, name, north, east, state] of nodes) {
      const radius = state === "fire" || id === device ? 10 : nodes.length > 500 ? 4 : 7;
      const style = { radius, color: "#fff", weight: radius / 4, fillColor: colour(state), fillOpacity: 1 };
      L.circleMarker([north, east], { ...style, interactive: !latitude })
        .bindTooltip(() => text(name))
        .on("click", () => (location = `/nodes/${id}`))
        .addTo(marks);
    }
    label();
    box.dataset.nodes = nodes.length;
  }

  if (latitude) {
    const pin = L.circleMarker([0, 0], { radius: 10, color: colour("ink"), dashArray: "4" });
    map.on("click", ({ latlng }) => {
      pin.setLatLng(latlng).addTo(map);
      latitude.value = latlng.lat.toFixed(6);
      longitude.value = latlng.wrap().lng.toFixed(6);
    });
  }
  map.on("moveend", label);
  new ResizeObserver(() => map.invalidateSize()).observe(box);
  addEventListener("news", draw);
  setInterval(draw, EVERY_MS);
  draw();
})();
