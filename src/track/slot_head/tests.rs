//! Packing and caching are shortcuts. These tests run the embedded graph the long way too.

use super::*;
use crate::prompt::HIDDEN;
use crate::runtime::Input;
use crate::track::ReadOut;
use crate::training::{Sequence, Tensor};
use crate::{Engine, Message, Role};

const DIALOGUE: [&str; 12] = [
    "Hello, how can I help?",
    "I need a cheap guesthouse in the north with free parking, for 3 people and 3 nights.",
    "Worth House and Alpha Milton Guest House both fit. Worth House has 4 stars. Shall I book it?",
    "Yes please, from Tuesday. Could you also send me the postcode and the phone number?",
    "It is booked, and the reference is 7QX2M9. The postcode is CB41DA. Anything else today?",
    "I also need a train from Norwich to Cambridge on the same day, arriving by 17:45.",
    "There is one at 16:16 that arrives at 17:35, and it costs 17.60 pounds. How many seats?",
    "The same group. And somewhere to eat that evening, Thai or else Indian, in the centre.",
    "Bangkok City serves Thai food in the centre of town. At what time would you like to dine?",
    "At half past seven, please.",
    "Your table is booked for 19:30.",
    "Thanks. I need a taxi from the guesthouse to the restaurant.",
];

fn messages() -> Vec<Message> {
    let roles = [Role::Assistant, Role::User].into_iter().cycle();
    roles.zip(DIALOGUE).map(|(role, text)| Message::new(role, text).unwrap()).collect()
}

fn network_of(engine: &Engine) -> &Network {
    let ReadOut::SlotHead(network) = &engine.core.tracker.read_out else { unreachable!() };
    network
}

fn pack(engine: &Engine, turn: usize) -> Pack {
    let (tracker, scope) = (&engine.core.tracker, &engine.focus.scope);
    let messages = &messages()[..2 * turn + 2];
    engine.focus.layout.packs(&tracker.packer, scope, messages, 2 * turn, None).unwrap().remove(0)
}

/// The token vectors of sequences of one length, run as a batch with no cache.
fn vectors(engine: &Engine, batch: usize, tokens: &[i32], distances: &[f32]) -> Vec<f32> {
    let Network { graph, settings } = network_of(engine);
    let (length, width) = (tokens.len() / 3 / batch, settings.width);
    let distances: Vec<_> =
        distances.chunks(length).flat_map(|row| [&[HIDDEN], row].concat()).collect();
    let past = vec![half::f16::ZERO; batch * settings.cache_width];
    let (rows, row_ids) = (vec![0.0; batch * width], vec![0; batch * 3]);
    let inputs = [
        ("tokens", Input::Ints(&[batch, length, 3], tokens)),
        ("distances", Input::Floats(&[batch, length, 1 + length], &distances)),
        ("past", Input::Halves(&[batch, 1, settings.cache_width], &past)),
        ("rows", Input::Floats(&[batch, 1, width], &rows)),
        ("row_ids", Input::Ints(&[batch, 1, 3], &row_ids)),
    ];
    graph
        .run(&inputs, |outputs| Ok(outputs.get("vectors", batch * length * width)?.to_vec()))
        .unwrap()
}

/// The token vectors of some of a pack's tokens, run without the others.
fn vectors_of(engine: &Engine, pack: &Pack, kept: &[usize]) -> Vec<f32> {
    let tokens: Vec<_> = kept.iter().flat_map(|&at| pack.tokens[at]).collect();
    let row = |&from: &usize| {
        let all: Vec<_> = pack.distances(from);
        kept.iter().map(move |&to| all[to])
    };
    vectors(engine, 1, &tokens, &kept.iter().flat_map(row).collect::<Vec<_>>())
}

/// The distance between two runs, as a share of the size of one.
fn gap(a: &[f32], b: &[f32]) -> f32 {
    assert_eq!(a.len(), b.len());
    let apart: f32 = a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum();
    (apart / a.iter().map(|a| a * a).sum::<f32>()).sqrt()
}

/// Sums taken in another order differ in their last bit, and that can tip a value into the next
/// int8 level. So runs of different shapes agree to the noise of int8, and not to the bit.
const ROUNDING: f32 = 0.03;

#[test]
fn a_packed_sub_prompt_scores_as_it_does_alone() {
    let engine = Engine::new().unwrap();
    let (pack, width) = (pack(&engine, 0), network_of(&engine).settings.width);
    let packed = vectors_of(&engine, &pack, &Vec::from_iter(0..pack.tokens.len()));
    assert!(pack.prompts.len() >= 5);
    for prompt in &pack.prompts {
        let kept = Vec::from_iter((0..pack.text_len).chain(prompt.tokens.clone()));
        let alone = &vectors_of(&engine, &pack, &kept)[pack.text_len * width..];
        let gap = gap(&packed[prompt.tokens.start * width..prompt.tokens.end * width], alone);
        assert!(gap < ROUNDING, "{} is off by {gap}", prompt.value.text);
    }
}

#[test]
fn neighbours_in_a_pack_or_batch_change_no_bit() {
    let engine = Engine::new().unwrap();
    let (pack, width) = (pack(&engine, 0), network_of(&engine).settings.width);
    let distances: Vec<_> = (0..pack.tokens.len()).flat_map(|from| pack.distances(from)).collect();
    let ours = pack.tokens.as_flattened();
    let alone = vectors(&engine, 1, ours, &distances);

    // The same text and first sub-prompt, with other words in every other sub-prompt.
    let shared = pack.prompts[0].tokens.end;
    let mut other = pack.tokens.clone();
    other[shared..].iter_mut().for_each(|[id, ..]| *id = 5000 + *id % 997);
    let beside = vectors(&engine, 1, other.as_flattened(), &distances);
    assert_eq!(alone[..shared * width], beside[..shared * width]);
    assert!(gap(&alone[shared * width..], &beside[shared * width..]) > 2.0 * ROUNDING);

    let batch = vectors(&engine, 2, &[ours, other.as_flattened()].concat(), &distances.repeat(2));
    assert_eq!(batch, [alone, beside].concat());
}

#[test]
fn turn_by_turn_equals_the_whole_dialogue_in_one_pass() {
    let engine = Engine::new().unwrap();
    let network = network_of(&engine);
    let window = network.settings.window;
    let (mut cache, mut places) = (Window::new(window), Window::new(window));
    let (mut sequence, mut streamed, mut forgetful) = (Sequence::default(), Vec::new(), Vec::new());
    for pack in (0..DIALOGUE.len() / 2).map(|turn| pack(&engine, turn)) {
        let all = |pass: &network::Pass| -> Vec<f32> {
            (0..pack.tokens.len())
                .flat_map(|at| pass.read_out(std::slice::from_ref(&(at..at + 1))).to_vec())
                .collect()
        };
        let run = |window| {
            let request = Request { pack: &pack, window, rows: &[], row_ids: vec![] };
            network.run(&[request], |_, pass| all(&pass)).unwrap().remove(0)
        };
        let empty = Window::new(0);
        let (vectors, cached) = run(&cache);
        streamed.push(vectors);
        forgetful.push(run(&empty).0);
        cache.push(pack.text_len, cached);
        let start = sequence.push(&pack, &places);
        places.push(pack.text_len, start);
    }
    assert_eq!(cache.len(), window, "the dialogue must outgrow the cache");
    let [(_, Tensor::Ints(_, tokens)), (_, Tensor::Floats(_, distances))] = sequence.tensors()
    else {
        panic!("a sequence is its tokens and distances")
    };
    let whole = vectors(&engine, 1, &tokens, &distances);
    let (with_cache, without) = (gap(&whole, &streamed.concat()), gap(&whole, &forgetful.concat()));
    assert!(with_cache < ROUNDING && without > 2.0 * ROUNDING, "{with_cache}, {without}");
}
