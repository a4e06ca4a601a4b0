// What Python has built in, for the scripts that follow the command's code.
compatcheck.tools = (() => {
  const unique = (items) => [...new Set(items)];

  function compare(one, other) {
    const place = one.findIndex((value, number) => value !== other[number]);
    if (place < 0) return 0;
    return one[place] < other[place] ? -1 : 1;
  }

  // A sorted copy. `key` gives a list, of which the first item that differs decides.
  const sortedBy = (items, key) =>
    items
      .map((item) => [key(item), item])
      .sort(([one], [other]) => compare(one, other))
      .map(([, item]) => item);

  function grouped(items, key) {
    const groups = new Map();
    for (const item of items) {
      if (!groups.has(key(item))) groups.set(key(item), []);
      groups.get(key(item)).push(item);
    }
    return groups;
  }

  // The text before and after the first separator.
  function partition(text, separator) {
    const place = text.indexOf(separator);
    return place < 0 ? [text, ""] : [text.slice(0, place), text.slice(place + separator.length)];
  }

  // A pattern from the build, with the methods of Python's.
  function pattern([source, flags]) {
    const anywhere = new RegExp(source, flags);
    const everywhere = new RegExp(source, `${flags}g`);
    const [start, whole] = [new RegExp(`^(?:${source})`, flags), new RegExp(`^(?:${source})$`, flags)];
    return {
      search: (text) => anywhere.exec(text),
      match: (text) => start.exec(text),
      fullmatch: (text) => whole.exec(text),
      all: (text) => [...text.matchAll(everywhere)],
      first(text, most) {
        const found = [];
        for (const each of text.matchAll(everywhere)) if (found.push(each) === most) break;
        return found;
      },
      sub: (text, replacement) => text.replace(everywhere, replacement),
    };
  }

  const patterns = (table) => Object.fromEntries(Object.entries(table).map(([name, each]) => [name, pattern(each)]));
  const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

  // The longest of a dotted name's beginnings that is a key of the table, or "".
  function longestPrefix(dotted, table) {
    const parts = dotted.split(".", 8);
    return parts.map((_, count) => parts.slice(0, parts.length - count).join(".")).find((each) => each in table) ?? "";
  }

  return { counted, grouped, longestPrefix, partition, pattern, patterns, sortedBy, unique };
})();
