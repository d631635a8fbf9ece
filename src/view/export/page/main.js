// Starts the page. The files before this one only define things.

function start() {
  const profile = new Profile(JSON.parse(byId("facts").textContent ?? ""), new NumberReader(byId("numbers").textContent ?? ""));
  showFacts(profile);
  const app = new App(profile);
  listenToPointer(app);
  listenToControls(app);
  listenToKeys(app);
  // What an address marks or zooms to has been scrolled to already.
  if (!app.marks && !app.state.zoom.length) app.graph.skipTrunk();
  app.graph.scroller.focus();
}

start();
