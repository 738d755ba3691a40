//! The values that a turn asks the model about. Serving and training both go through here.

use crate::extract::cues::Cues;
use crate::extract::words::{self, Word};
use crate::extract::{Value, open};
use crate::prompt::{Pack, Stretch};
use crate::schema::ValueType;
use crate::track::belief::{Belief, Candidate, Outcome};
use crate::track::layout::{Kind, Row, said, spoken};
use crate::track::{Scene, Vector};
use crate::{DONTCARE, Role};
use indexmap::IndexMap;
use std::cmp::Reverse;
use std::ops::Range;

/// A name that the assistant offered stays on offer for this many turns.
const OFFER_TURNS: usize = 2;
/// Earlier names, and values of the state, that a turn asks about again.
const EARLIER_NAMES: usize = 2;
const REFERENCES: usize = 12;
/// What fills a `text` slot, or a free one, as it was said.
const SPELLED: [ValueType; 4] =
    [ValueType::Time, ValueType::Date, ValueType::Number, ValueType::Money];

pub(crate) struct Offer {
    /// What the prompt says: "cheap", "not expensive", "no parking".
    pub text: String,
    pub value: Value,
    pub source: Option<Stretch>,
    /// How often the user says it in this turn.
    pub said: usize,
    pub negated: bool,
    /// The schema's slots that can take it, each with what that would do.
    pub outcomes: Vec<(usize, Outcome)>,
}

struct Collector<'a> {
    scene: Scene<'a>,
    pack: &'a Pack,
    /// By text, which filters out repeats.
    offers: IndexMap<String, Offer>,
}

/// The offers of a pass, the user's own first. `free` keeps those that no slot can take.
pub(crate) fn collect(
    scene: Scene,
    belief: &mut Belief<Vector>,
    pack: &Pack,
    free: bool,
) -> Vec<Offer> {
    let mut all = Collector { scene, pack, offers: IndexMap::new() };
    let open = free || scene.focus.scope.types.contains(&ValueType::Text);
    let mut passages: Vec<_> = pack.passages().collect();
    passages.sort_by_key(|passage| passage.role != Role::User);
    let mut refers = false;
    for passage in &passages {
        refers |= all.read(passage, open);
    }
    let names = all.names(belief.turn);
    all.recall(belief, refers);
    belief.remember(names);
    let asked = |offer: &Offer| pack.decides && (free || !offer.outcomes.is_empty());
    all.offers.into_values().filter(asked).collect()
}

impl<'a> Collector<'a> {
    /// The slots that can be set, with their rows.
    fn slots(&self) -> impl Iterator<Item = (usize, &'a Row)> + use<'a> {
        self.scene.focus.scope.settable()
    }

    fn outcomes(&self, value: &Value, negated: bool) -> Vec<(usize, Outcome)> {
        let slots = &self.scene.focus.layout.schema.slots;
        let takers = self.slots().filter(|&(slot, _)| slots[slot].takes(value));
        let outcome = |(slot, _): (usize, _)| match negated {
            true => (slot, Outcome::Remove(slot, value.clone())),
            false => (slot, slots[slot].given(slot, value.clone())),
        };
        takers.map(outcome).collect()
    }

    fn add(
        &mut self,
        text: &str,
        value: &Value,
        source: Option<Stretch>,
        negated: bool,
    ) -> &mut Offer {
        let text = format!("{}{text}", if negated { "not " } else { "" }).to_lowercase();
        let by_user = source.as_ref().is_some_and(|source| source.role == Role::User);
        let outcomes = self.outcomes(value, negated);
        let fresh =
            Offer { text: text.clone(), value: value.clone(), source, said: 0, negated, outcomes };
        let offer = self.offers.entry(text).or_insert(fresh);
        offer.said += usize::from(by_user);
        offer
    }

    /// Takes in one message's values, and says whether it points to earlier ones.
    fn read(&mut self, passage: &Stretch, open: bool) -> bool {
        let (pack, start) = (self.pack, passage.bytes.start);
        let text = &self.scene.messages[passage.message].content[passage.bytes.clone()];
        let words = words::split(text);
        let (cues, by_user) = (Cues::new(&words), passage.role == Role::User);
        let place =
            |at: Range<usize>| pack.stretch(passage.message, start + at.start..start + at.end);
        let mut taken = Vec::new();
        for prompt in pack.prompts.iter().filter(|it| it.mention.message == passage.message) {
            let at = prompt.mention.bytes.start - start..prompt.mention.bytes.end - start;
            let (said, negated) =
                (text.get(at.clone()).unwrap_or(""), by_user && cues.negates(at.start));
            self.add(
                prompt.value.prompted(said),
                &prompt.value,
                Some(prompt.mention.clone()),
                negated,
            );
            taken.push(at);
        }
        if by_user {
            taken.extend(self.read_cues(&cues, &place));
        }
        for at in open.then(|| self.open_values(text, &words, by_user)).into_iter().flatten() {
            // It may hold a shorter value whole, as an address holds a count.
            let fits = |other: &Range<usize>| {
                let holds = at.start <= other.start && other.end <= at.end && at != *other;
                holds || other.end <= at.start || at.end <= other.start
            };
            if taken.iter().all(fits) {
                let value =
                    Value { text: text[at.clone()].into(), types: [ValueType::Text].into() };
                self.add(&value.text, &value, place(at.clone()), by_user && cues.negates(at.start));
                taken.push(at);
            }
        }
        by_user && cues.refers()
    }

    fn open_values(&self, text: &str, words: &[Word], by_user: bool) -> Vec<Range<usize>> {
        let Scene { packer, focus, .. } = self.scene;
        let lexicon = |word: &str| packer.knows(word);
        let spelled = focus.layout.extractor.extract(text, words, &SPELLED, None, &lexicon);
        let (counts, longer): (Vec<_>, Vec<_>) =
            spelled.iter().partition(|it| it.value.types.contains(&ValueType::Number));
        // A house number belongs to its street, and a weekday to its date.
        let longer = longer.iter().filter(|it| counts.iter().all(|count| count.range != it.range));
        (longer.map(|it| it.range.clone()).chain(open::names(words, &lexicon)))
            .chain(counts.iter().map(|it| it.range.clone()))
            .chain(open::qualities(words).filter(|_| by_user))
            .collect()
    }

    /// Offers what the user implies, and returns the words that were used.
    fn read_cues(
        &mut self,
        cues: &Cues,
        place: &dyn Fn(Range<usize>) -> Option<Stretch>,
    ) -> Vec<Range<usize>> {
        let (layout, mut used) = (&self.scene.focus.layout, Vec::new());
        if let Some(at) = cues.indifference() {
            let any = self
                .slots()
                .map(|(slot, _)| (slot, Outcome::Set(slot, Value::dontcare())))
                .collect();
            self.add(DONTCARE, &Value::dontcare(), place(at.clone()), false).outcomes = any;
            used.push(at);
        }
        if let Some(at) = cues.alone() {
            self.add("1", &layout.extractor.value("1", ValueType::Number), place(at), false);
        }
        for (slot, row) in self.slots().filter(|(_, row)| matches!(row.kind, Kind::Boolean)) {
            let spec = &layout.schema.slots[slot];
            let name = spoken(&spec.name);
            let mut about = words::split(&format!("{name} {}", spec.description));
            let domain = spoken(&layout.schema.domains[spec.domain].name);
            about.retain(|word| !domain.contains(&word.folded));
            let Some((at, denied)) = cues.feature(&about) else { continue };
            let wanted = if denied { "no" } else { "yes" };
            if let Some((value, _)) =
                row.closed.iter().find(|(value, _)| said(&value.text) == wanted)
            {
                let text = if denied { format!("no {name}") } else { name };
                let offer = self.add(&text, value, place(at.clone()), false);
                // Slots of several domains may share a feature's name.
                offer.outcomes.retain(|(other, _)| layout.schema.slots[*other].name == spec.name);
                offer.said = 1;
                used.push(at);
            }
        }
        used
    }

    /// The names that the assistant has just said, which the user may take up later.
    fn names(&self, turn: usize) -> Vec<Candidate<Vector>> {
        let is_name = |&(slot, _): &(usize, Outcome)| {
            self.slots().any(|(own, row)| {
                own == slot
                    && matches!(row.kind, Kind::Entity | Kind::Text)
                    && row.closed.is_empty()
            })
        };
        let offered = self
            .offers
            .values()
            .filter(|it| it.said == 0 && it.outcomes.first().is_some_and(is_name));
        let candidate = |it: &Offer| {
            Some(Candidate {
                value: it.value.clone(),
                mention: it.source.clone()?,
                turn,
                vector: [].into(),
            })
        };
        offered.filter_map(candidate).collect()
    }

    /// Offers earlier names again and, if the user `refers` back, the state's own values.
    fn recall(&mut self, belief: &Belief<Vector>, refers: bool) {
        let holds =
            |value| belief.held.values().flat_map(|held| &held.values).any(|it| it.same(value));
        let open = belief.candidates.iter().rev().filter(|it| !holds(&it.value));
        for name in
            open.filter(|it| refers || belief.turn - it.turn <= OFFER_TURNS).take(EARLIER_NAMES)
        {
            self.add(&name.value.text, &name.value, Some(name.mention.clone()), false);
        }
        let slots = &self.scene.focus.layout.schema.slots;
        let mut held: Vec<_> = belief.held.iter().filter(|_| refers).collect();
        held.sort_by_key(|(_, held)| Reverse(held.turn));
        for (&source, held) in held.into_iter().take(REFERENCES) {
            let value = &held.values[0];
            if value.types.contains(&ValueType::Boolean)
                || self.offers.contains_key(&value.text.to_lowercase())
            {
                continue;
            }
            let outcomes = &mut self.add(&value.text, value, None, false).outcomes;
            outcomes.retain(|&(slot, _)| {
                slots[slot].domain != slots[source].domain && !belief.holds(slot, value)
            });
        }
    }
}
