"""The report's tables of words and phones."""

from collections import Counter
from collections.abc import Iterator, Sequence
from xml.etree.ElementTree import Element

from xlkaldi.report.facts import Facts
from xlkaldi.report.heat_map import heat_map_picture
from xlkaldi.report.markup import Content, counted, table, tag, word
from xlkaldi.scoring.pairing import Pair
from xlkaldi.transfer.map_table import format_stand_ins
from xlkaldi.transfer.phone_map import PhoneMap

FIRST_ROWS, MOST_GUESSES, RUNNERS_UP = 12, 200, 3


def confusions(facts: Facts) -> Iterator[Element]:
    if not facts.errors:
        return
    kinds = {"Words": facts.errors.confusions, "Sounds": facts.errors.confused_phones(facts.lexicon)}
    repeated = {title: Counter({pair: n for pair, n in counts.items() if n > 1}) for title, counts in kinds.items()}
    columns = [tag("div", tag("h3", title), _commonest(counts)) for title, counts in repeated.items() if counts]
    if not columns:
        yield tag("p", "The test showed no confusion twice among the lexicon's words.")
        return
    yield tag("div", *columns, kind="columns")
    yield tag(
        "p",
        "The test's repeated errors among the lexicon's words. Sounds are counted where a word was taken for a "
        "similar one. A frequent pair may be one word with two spellings, or a contrast that speakers don't make.",
        kind="note",
    )


def _commonest(counts: Counter[Pair]) -> Element:
    def cell(text: str | None) -> Element:
        return word(text) if text else tag("i", "nothing", kind="note")

    # Ties go by spelling, since the order of appearance would give sentences away.
    ranked = sorted(counts, key=lambda pair: (-counts[pair], None in pair, [each or "" for each in pair]))
    rows = ((cell(said), cell(heard), str(counts[said, heard])) for said, heard in ranked[:FIRST_ROWS])
    return table(("Said", "Recognised", "Times"), rows, figures=[2])


def guesses(facts: Facts) -> Iterator[Element]:
    if not facts.guessed:
        yield tag("p", "None: every word has a pronunciation that you gave.")
        return
    yield tag(
        "p",
        f"{len(facts.guessed):,} of the lexicon's {counted(len(facts.lexicon), 'word')} had no pronunciation. "
        "Check the commonest first. The model's lexicon.txt marks them all with “# guessed”: copy it to "
        "corrected.txt, correct it, and delete the mark from each line that you have checked.",
    )
    rows = [
        (word(each), word(" ~ ".join(" ".join(map(str, entry.phones)) for entry in facts.lexicon[each])), f"{uses:,}")
        for each in facts.guessed[:MOST_GUESSES]
        for uses in [facts.uses[each]]
    ]
    headings = ("Word", "Guess", "Uses")
    yield table(headings, rows[:FIRST_ROWS], figures=[2])
    if rest := rows[FIRST_ROWS:]:
        yield tag("details", tag("summary", f"The next {len(rest)}"), table(headings, rest, figures=[2]))


def phone_map(facts: Facts) -> Iterator[Element]:
    found = facts.phone_map
    if found is None:
        return
    lenders = counted(facts.source_languages, "other language") if facts.source_languages else "other languages"
    has_states = any(part.state is not None for parts in found.stand_ins.values() for part in parts)
    yield tag(
        "p",
        f"Each of your phones started from a sound borrowed from {lenders}. "
        "The less a phone is heard in your speech, the more its stand-in matters.",
        " A digit picks a part of a sound, 1 being its start." * has_states,
    )
    headings = ["Your phone", "Stand-in", *["Runners-up"] * bool(found.scores), *["Times heard"] * bool(found.counts)]
    rows = (_map_row(found, phone) for phone in found.stand_ins)
    yield table(headings, rows, figures=[len(headings) - 1] if found.counts else [])
    if found.scores:
        picture = tag("div", heat_map_picture(found), kind="picture", tabindex="0")
        yield tag("details", tag("summary", "All the candidates, as a heat map"), picture)
    corpus, options = (" recordings/", "") if facts.errors else ("", " --text stories.txt")
    yield tag("p", "To change a stand-in, write the table, edit its second column, and pass it back.")
    yield tag("pre", f"xlkaldi map{corpus} --lexicon model/lexicon.txt --out map.tsv", translate="no")
    yield tag("pre", f"xlkaldi port{corpus}{options} --map map.tsv --out model2", translate="no")
    yield tag("p", "If you gave --source or --features, give them to both commands.", kind="note")


def _map_row(found: PhoneMap, phone: str) -> Sequence[Content]:
    parts = found.stand_ins[phone]
    cells: list[Content] = [word(f"/{phone}/"), word(format_stand_ins(parts))]
    if found.scores:
        others = [other for other, _ in found.scores.ranked(phone) if all(other != part.phone for part in parts)]
        cells.append(word(" ".join(f"/{other}/" for other in others[:RUNNERS_UP])))
    return [*cells, f"{found.counts.get(phone, 0):,}"] if found.counts else cells
