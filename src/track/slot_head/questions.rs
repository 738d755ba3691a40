//! Everything that a turn decides, as questions with a softmax over their answers.
//!
//! An answer's logit is its row's query times its key, plus the row's prior for its feature.
//! Serving picks the likeliest outcome, and training raises the labelled one.

use crate::Role;
use crate::extract::Value;
use crate::schema::{Schema, Slot, ValueType};
use crate::track::belief::{Belief, Candidate, Outcome};
use crate::track::layout::{Kind, Row, Scope, Subject};
use std::cmp::Reverse;

/// The columns of the graph's `priors`.
pub(crate) mod feature {
    pub const KEEP: usize = 0;
    pub const CLEAR: usize = 1;
    pub const DONTCARE: usize = 2;
    pub const CLOSED: usize = 3;
    pub const NO: usize = 4;
    pub const YES: usize = 5;
    /// On a domain's row, none of its intents. On a slot's, a value that is not wanted.
    pub const NEITHER: usize = 6;
    pub const SAME_DOMAIN: usize = 7;
    /// Four columns: slots of other domains, from the one set last.
    pub const REFERENCE: usize = 8;
    /// Twenty columns: five ages, by speaker, by whether a slot holds the value.
    pub const CANDIDATE: usize = 12;
    pub const COUNT: usize = 32;
}

pub(crate) enum Key<'a, V> {
    None,
    /// The vector of one of the layout's texts.
    Text(usize),
    /// The key of another row, whose value this one would copy.
    Row(usize),
    Candidate(&'a Candidate<V>),
}

pub(crate) struct Answer<'a, V> {
    pub row: usize,
    pub key: Key<'a, V>,
    pub feature: usize,
    pub outcome: Outcome,
}

pub(crate) struct Question<'a, V> {
    #[cfg_attr(
        not(any(test, feature = "training")),
        allow(dead_code, reason = "only training reads it")
    )]
    pub topic: Topic<'a>,
    pub answers: Vec<Answer<'a, V>>,
}

#[derive(Clone, Copy)]
#[cfg_attr(
    not(any(test, feature = "training")),
    allow(dead_code, reason = "only training reads the fields")
)]
pub(crate) enum Topic<'a> {
    /// What does this slot hold now?
    Value(usize),
    /// Is this value one of this `multiple` slot's?
    Member(usize, &'a Value),
    /// Does the user want this value for this slot, among others that they name?
    Wanted(usize, &'a Value),
    /// Is the user asking about this slot?
    Request(usize),
    /// What does the user want of this domain?
    Intent(usize),
}

fn plain<'a, V>(row: usize, feature: usize, outcome: Outcome) -> Answer<'a, V> {
    Answer { row, key: Key::None, feature, outcome }
}

/// A filled slot's place among the rows, its row, and its value.
type Reference<'a> = (usize, &'a Row, &'a Value);
/// A candidate and its feature.
type Offer<'a, V> = (&'a Candidate<V>, usize);

/// The questions about one slot's row.
struct Asking<'a, 'b, V> {
    belief: &'a Belief<V>,
    index: usize,
    row: &'b Row,
    slot: usize,
    spec: &'b Slot,
    dontcare: &'b Value,
    /// The candidates of the slot's types, with their features.
    offers: Vec<Offer<'a, V>>,
}

impl<'a, V> Asking<'a, '_, V> {
    fn holds(&self, value: &Value) -> bool {
        self.belief.holds(self.slot, value)
    }

    fn offer(&self, (candidate, feature): Offer<'a, V>, outcome: Outcome) -> Answer<'a, V> {
        Answer { row: self.index, key: Key::Candidate(candidate), feature, outcome }
    }

    fn request(&self) -> Question<'a, V> {
        let answers = vec![
            plain(self.index, feature::NO, Outcome::Nothing),
            plain(self.index, feature::YES, Outcome::Request(self.slot)),
        ];
        Question { topic: Topic::Request(self.slot), answers }
    }

    fn value(&self, references: &[Reference]) -> Question<'a, V> {
        let Self { index, row, slot, spec, .. } = *self;
        let set = |value: &Value| match self.holds(value) {
            true => Outcome::Nothing,
            false => Outcome::Set(slot, value.clone()),
        };
        let mut answers =
            Vec::with_capacity(3 + row.closed.len() + self.offers.len() + references.len());
        answers.push(plain(index, feature::KEEP, Outcome::Nothing));
        answers.push(plain(index, feature::DONTCARE, set(self.dontcare)));
        if self.belief.held.contains_key(&slot) {
            answers.push(plain(index, feature::CLEAR, Outcome::Clear(slot)));
        }
        if !spec.multiple {
            let keyed =
                |key, feature, value| Answer { row: index, key, feature, outcome: set(value) };
            answers.extend(
                row.closed
                    .iter()
                    .map(|(value, text)| keyed(Key::Text(*text), feature::CLOSED, value)),
            );
            answers.extend(self.offers.iter().map(|&it| self.offer(it, set(&it.0.value))));
            let sources = references.iter().filter(|(_, source, value)| {
                source.subject != row.subject && (spec.takes(value) || is_name(spec, source))
            });
            answers.extend(sources.enumerate().map(|(rank, (at, source, value))| {
                let feature = match source.domain == row.domain {
                    true => feature::SAME_DOMAIN,
                    false => feature::REFERENCE + rank.min(3),
                };
                keyed(Key::Row(*at), feature, value)
            }));
        }
        Question { topic: Topic::Value(slot), answers }
    }

    /// A yes-or-no question for each value among this turn's candidates that pass `filter`,
    /// however often it is mentioned, in the order first said. `no` is the feature of a no.
    fn each_value(
        &self,
        filter: impl Fn(&Candidate<V>) -> bool,
        topic: fn(usize, &'a Value) -> Topic<'a>,
        no: usize,
        yes: fn(usize, Value) -> Outcome,
    ) -> Vec<Question<'a, V>> {
        let is_fresh = |(it, _): &Offer<V>| it.turn == self.belief.turn && filter(it);
        let mut fresh = Vec::from_iter(self.offers.iter().copied().filter(is_fresh));
        let mut questions = Vec::new();
        while let Some(&(Candidate { value, .. }, _)) = fresh.first() {
            let mut answers = vec![plain(self.index, no, Outcome::Nothing)];
            let same = fresh.extract_if(.., |(other, _)| other.value.same(value));
            answers.extend(same.map(|it| self.offer(it, yes(self.slot, value.clone()))));
            questions.push(Question { topic: topic(self.slot, value), answers });
        }
        questions
    }

    fn ask(&self, references: &[Reference], questions: &mut Vec<Question<'a, V>>) {
        let held = |candidate: &Candidate<V>| self.holds(&candidate.value);
        if self.row.subject == Subject::Removal(self.slot) {
            return questions.extend(self.each_value(
                held,
                Topic::Member,
                feature::KEEP,
                Outcome::Remove,
            ));
        }
        questions.push(self.request());
        if self.spec.request_only {
            return;
        }
        questions.push(self.value(references));
        if self.spec.multiple {
            return questions.extend(self.each_value(
                |c| !held(c),
                Topic::Member,
                feature::KEEP,
                Outcome::Add,
            ));
        }
        // A softmax picks one value, so only these can tell that the user wants two.
        let said = |candidate: &Candidate<V>| candidate.mention.role == Role::User;
        let rivals = self.each_value(said, Topic::Wanted, feature::NEITHER, Outcome::Want);
        if rivals.len() > 1 {
            questions.extend(rivals);
        }
    }
}

impl<V> Belief<V> {
    pub fn questions<'a>(&'a self, schema: &Schema, scope: &Scope) -> Vec<Question<'a, V>> {
        let offers: Vec<_> = self.candidates.iter().map(|c| (c, self.feature(c))).collect();
        let (references, dontcare) = (self.references(scope), &Value::dontcare());
        let mut questions = Vec::with_capacity(2 * scope.rows.len());
        for (index, row) in scope.rows.iter().enumerate() {
            match row.subject {
                Subject::Slot(slot) | Subject::Removal(slot) => {
                    let spec = &schema.slots[slot];
                    let offers =
                        offers.iter().copied().filter(|(c, _)| spec.takes(&c.value)).collect();
                    Asking { belief: self, index, row, slot, spec, dontcare, offers }
                        .ask(&references, &mut questions);
                }
                Subject::Domain if !schema.domains[row.domain].intents.is_empty() => {
                    questions.push(intent(schema, index, row.domain));
                }
                Subject::Domain | Subject::Intent(_) => {}
            }
        }
        questions
    }

    fn feature(&self, candidate: &Candidate<V>) -> usize {
        let age = match self.turn - candidate.turn {
            age @ 0..=2 => age,
            3..=4 => 3,
            _ => 4,
        };
        let by_user = candidate.mention.role == Role::User;
        let in_use =
            self.held.values().flat_map(|held| &held.values).any(|v| v.same(&candidate.value));
        feature::CANDIDATE + age * 4 + usize::from(by_user) * 2 + usize::from(in_use)
    }

    /// The slots that "the same day" or "the hotel" can point to, from the one set last.
    fn references<'a>(&'a self, scope: &'a Scope) -> Vec<Reference<'a>> {
        let mut references: Vec<_> = (scope.rows.iter().enumerate())
            .filter_map(|(index, row)| match (row.subject, row.kind) {
                (_, Kind::Boolean | Kind::Multiple) => None,
                (Subject::Slot(slot), _) => Some((index, row, self.held.get(&slot)?)),
                _ => None,
            })
            .filter(|(.., held)| !held.values[0].types.is_empty())
            .collect();
        references.sort_by_key(|(.., held)| Reverse(held.turn));
        references.into_iter().map(|(index, row, held)| (index, row, &held.values[0])).collect()
    }
}

/// A free-text slot can also take a name from an entity slot.
fn is_name(slot: &Slot, source: &Row) -> bool {
    matches!(source.kind, Kind::Entity) && slot.types.contains(&ValueType::Text)
}

fn intent<'a, V>(schema: &Schema, row: usize, domain: usize) -> Question<'a, V> {
    let active =
        |intent| plain(row + 1 + intent, feature::YES, Outcome::Intent(domain, Some(intent)));
    let neither = [
        plain(row, feature::NO, Outcome::Nothing),
        plain(row, feature::NEITHER, Outcome::Intent(domain, None)),
    ];
    let answers = neither.into_iter().chain((0..schema.domains[domain].intents.len()).map(active));
    Question { topic: Topic::Intent(domain), answers: answers.collect() }
}
