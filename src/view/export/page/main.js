// Starts the page. The files before this one only define things.

function start() {
  const profile = new Profile(JSON.parse(byId("facts").textContent ?? ""), new NumberReader(byId("numbers").textContent ?? ""));
  showFacts(profile);
  const app = new App(profile);
  listenToPointer(app);
  listenToControls(app);
  listenToKeys(app);
  app.graph.skipTrunk();
  app.graph.scroller.focus();
}

start();
