"""What the box can be asked about by name."""

from __future__ import annotations

from collections import defaultdict

from compatcheck._inputs.logs.vocabulary import squashed, vocabulary_of
from compatcheck._model.clause import is_checkout, is_package, kind_of
from compatcheck._outputs.site.box.links import companion_links
from compatcheck._outputs.site.catalogue import Catalogue, subject_path


def subject_tables(catalogue: Catalogue) -> dict[str, object]:
    index = catalogue.index
    families = index.aliases.families
    return {
        "families": {name: family.members for name, family in families.items()},
        "exclusive": [name for name, family in families.items() if family.exclusive],
        "modules": index.aliases.modules,
        "labels": index.subjects,
        "phrases": index.phrases.values,
        "landmarks": index.landmarks,
        "pages": {subject: subject_path(subject) for subject in catalogue.about},
        "askable": _askable(catalogue),
        "measures": _measures(catalogue),
        "companions": companion_links(catalogue),
    }


def _askable(catalogue: Catalogue) -> dict[str, list[str]]:
    """The subjects of each squashed name that logs do not already know. A repository goes before its namesake."""
    index, known = catalogue.index, vocabulary_of(catalogue.index).names
    packages = {*index.document("scraped/releases").get("packages", ()), *filter(is_package, catalogue.about)}
    names = {squashed(name): [name] for name in sorted(packages)}
    names |= {squashed(name): [subject] for name, subject in index.aliases.conda.items() if subject}
    names = {name: subjects for name, subjects in names.items() if name not in known}
    repositories = defaultdict(list)
    for subject in sorted(filter(is_checkout, catalogue.about), key=lambda each: -len(catalogue.about[each])):
        repositories[squashed(subject.rpartition("/")[2])].append(subject)
        repositories[squashed(subject.partition(":")[2])].append(subject)
    return names | {name: [*found, *known.get(name, ())] for name, found in repositories.items()}


def _measures(catalogue: Catalogue) -> dict[str, str]:
    """Words such as `driver` and `opset`, which name a subject only where a number follows."""
    subjects = [each for each in catalogue.about if kind_of(each) == "gpu" or each.startswith("file:onnx.")]
    return {squashed(subject.partition(":")[2].rpartition(".")[2]): subject for subject in subjects}
