// The answer to a list of packages: the findings of `compatcheck lock`, and what was not checked.
compatcheck.verdict = (() => {
  const { builds, entries, releases, wording } = compatcheck;
  const { Fact, Stack, isPackage } = compatcheck.facts;
  const { counted, grouped, sortedBy } = compatcheck.tools;
  const core = compatcheck.loading.core();

  // Conda's one OpenCV package registers under two names.
  function overlaps(stack) {
    return core.exclusive
      .map((family) => stack.about(family))
      .filter((facts) => facts.length > 1 && !facts.every((fact) => fact.conda))
      .map((facts) => {
        const names = facts.map((fact) => fact.subject);
        return {
          id: `files/overlap/${[...names].sort().join("+")}`,
          severity: "at-risk",
          title: `${names.join(" and ")} overwrite each other's files`,
          cause: "They install the same files. The last one installed wins, and removing either damages the other.",
          seen: facts.map(wording.fact),
          fixes: [`Uninstall ${names.join(" and ")}, then install only the one that you need.`],
        };
      });
  }

  function hiddenVersions(stack) {
    const names = stack.facts.filter((fact) => fact.hidden && entries.isCovered(fact.subject)).map((fact) => fact.subject);
    const lead = {
      id: "releases/hidden-versions",
      severity: "undecided",
      title: `The list does not show the version of ${wording.listed(names.sort(), 3)}`,
      cause: "A line that names a folder (`@ file:///`) or a variable has no version to check.",
      fixes: ["Paste the output of `pip list --format freeze` or `conda list`, which show every version."],
    };
    return names.length ? [lead] : [];
  }

  // For each reason, the lines that it applies to.
  const byReason = (lines) =>
    [...grouped(lines, (line) => line.reason)].map(([reason, group]) => [
      `${group.length > 1 ? "lines" : "line"} ${wording.listed(group.map((line) => line.number), 10)}`,
      reason,
    ]);

  // A lead that keeps the verdict open, where `lock` would stop with an error.
  function unread({ refused }) {
    const lead = {
      id: "files/unread",
      severity: "undecided",
      title: `${counted(refused.length, "line")} could not be read`,
      cause: "The rest was checked, but what could not be read may hold a failure.",
      details: byReason(refused).map(([lines, reason]) => `Not read: ${lines}. ${lines.startsWith("lines") ? "Each" : "It"} ${reason}.`),
    };
    return refused.length ? [lead] : [];
  }

  function notesOn(listing, stack) {
    const uncovered = stack.facts.map((fact) => fact.subject).filter((name) => isPackage(name) && !entries.isCovered(name));
    const pythonLine = { requirements: "python==3.11.9", "pip list": "python 3.11.9" }[listing.kind];
    return [
      ...byReason(listing.skipped).map(([lines, reason]) => `Skipped ${lines}, ${reason}.`),
      uncovered.length && `No record speaks of ${wording.listed(uncovered)}.`,
      !stack.fact("python").present && `The list does not say which Python it is for.${pythonLine ? ` To check that too, add a line such as \`${pythonLine}\` in the box.` : ""}`,
      listing.assumedPython && !stack.fact("python").present && `Assumed Python ${listing.assumedPython.split(".", 2).join(".")} to select packages.`,
      listing.assumedLinux && "Assumed Linux on x86_64 to select packages.",
      "Your code, your GPU and driver, and what these packages require of each other were not checked.",
    ].filter(Boolean);
  }

  async function answer(listing) {
    const platform = listing.assumedLinux ? [Fact.named("host:os", "linux"), Fact.named("host:arch", "x86_64")] : [];
    const stack = builds.withBuilds(new Stack([...listing.facts, ...platform]), { onLinux: listing.assumedLinux });
    const report = entries.evaluate(stack);
    const known = stack.fact("python").present ? await releases.load(stack) : null;
    const pins = known && !listing.installed ? known.uninstallablePins(stack) : [];
    const place = (finding) => core.verdicts.indexOf(finding.severity);
    const findings = sortedBy([...report.findings, ...overlaps(stack), ...pins], (finding) => [place(finding)]);
    const reachable = report.leads.filter((lead) => !known || known.isWithinReach(lead, stack));
    const leads = [...unread(listing), ...hiddenVersions(stack), ...reachable];
    const packages = stack.facts.filter((fact) => isPackage(fact.subject));
    const covered = packages.filter((fact) => entries.isCovered(fact.subject));
    const tally = [findings.length && counted(findings.length, "finding"), leads.length && counted(leads.length, "lead")].filter(Boolean);
    return {
      kind: "list",
      verdict: (findings[0] ?? leads[0])?.severity ?? "no-known-issues",
      status:
        `${tally.join(", ") || "No record applies, which is no promise that it works"}. ` +
        `Read as ${listing.kind}: ${counted(packages.length, "package")}, ${covered.length} covered by records.`,
      sections: [
        { heading: "Findings", items: findings },
        { heading: "Leads: these may apply", items: leads },
      ],
      notes: { heading: "What was not checked", lines: [...report.notes, ...notesOn(listing, stack)] },
      next: ["lock"],
    };
  }

  return { answer };
})();
