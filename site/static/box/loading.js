// The box's one global, and its data. Each script adds its part to the global; the build joins them in order.
// Data comes as scripts, since a page that is opened from file:// may neither fetch nor import.
window.compatcheck = {};
compatcheck.loading = (() => {
  const folder = new URL("data/", document.currentScript.src);
  const received = new Map();
  const requests = new Map();

  class LoadError extends Error {}

  // Tables are looked up by the reader's words, and `constructor` must not be found in all of them.
  function withoutPrototypes(value) {
    if (value && typeof value === "object") {
      if (!Array.isArray(value)) Object.setPrototypeOf(value, null);
      Object.values(value).forEach(withoutPrototypes);
    }
    return value;
  }

  function request(name) {
    return new Promise((resolve, reject) => {
      const script = Object.assign(document.createElement("script"), { src: new URL(`${name}.js`, folder) });
      script.onload = script.onerror = () => {
        if (received.has(name)) return resolve(received.get(name));
        requests.delete(name);
        reject(new LoadError(name));
      };
      document.head.append(script);
    });
  }

  return {
    LoadError,
    receive: (name, data) => received.set(name, withoutPrototypes(data)),
    core: () => received.get("core"),
    // Resolves to the data of this name, which must come from the site's own tables and never from the reader.
    load(name) {
      if (!requests.has(name)) requests.set(name, request(name));
      return requests.get(name);
    },
  };
})();
