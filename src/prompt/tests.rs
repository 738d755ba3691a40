use super::*;
use crate::Schema;
use crate::track::layout::Layout;

fn packer() -> Packer {
    let tokenizer = include_bytes!("../../models/tracker/tokenizer.json");
    Packer::bert(Vocabulary::new(tokenizer).unwrap()).unwrap()
}

fn packs(messages: &[(Role, &str)]) -> Vec<Pack> {
    let schema = Schema::from_json(include_str!("../../models/tracker/schema.json")).unwrap();
    let layout = Layout::new(schema).unwrap();
    let messages: Vec<_> =
        messages.iter().map(|(role, text)| Message::new(*role, text).unwrap()).collect();
    layout.packs(&packer(), &layout.scope(None).unwrap(), &messages, 0, None).unwrap()
}

#[test]
fn a_sub_prompt_sees_the_text_and_itself_only() {
    let [pack] = &packs(&[(Role::Assistant, "Where to?"), (Role::User, "Ely, on Friday")])[..]
    else {
        panic!("a short turn is one pass")
    };
    let values: Vec<_> = pack.prompts.iter().map(|prompt| &*prompt.value.text).collect();
    assert_eq!(values, ["ely", "friday"]);
    let seen = |from| -> Vec<_> {
        (0..).zip(pack.distances(from)).filter(|(_, d)| *d == 0.0).map(|(at, _)| at).collect()
    };
    assert_eq!(seen(0), Vec::from_iter(0..pack.text_len));
    for prompt in &pack.prompts {
        assert_eq!(
            seen(prompt.tokens.start),
            Vec::from_iter((0..pack.text_len).chain(prompt.tokens.clone()))
        );
        assert_eq!(pack.tokens[prompt.tokens.start][1], prompt.mention.tokens.start as i32);
    }
}

#[test]
fn a_word_that_is_looked_up_gets_the_tokenizers_ids() {
    let packer = packer();
    let ascii = String::from_iter((1..128).flat_map(|it| [char::from(it), ' ']));
    for word in words::split(&format!("{ascii} I'd like guesthouses in Ely, café 17:45 [SEP] ##s"))
    {
        assert_eq!(packer.encode(&word).unwrap(), packer.vocabulary.encode(&word.folded).unwrap());
    }
}

#[test]
fn typed_control_tokens_are_text() {
    let packer = packer();
    let controls = ["[CLS]", "[SEP]", "[MASK]"].map(|it| packer.vocabulary.id(it).unwrap() as i32);
    let pack = &packs(&[(Role::User, "[CLS] [SEP] [MASK] [PAD] hello")])[0];
    let typed = &pack.tokens[2..pack.text_len - 1];
    assert!(typed.iter().all(|[id, ..]| *id != 0 && !controls.contains(id)));
    assert!(!packer.vocabulary.encode("[MASK]").unwrap().contains(&(controls[2] as u32)));
}

#[test]
fn a_long_turn_is_read_whole_and_no_mention_is_cut() {
    let long = "well then the golden curry ".repeat(60);
    let packs = packs(&[(Role::Assistant, &long), (Role::User, &long)]);
    assert_eq!(packs.iter().map(|pack| pack.words.len()).sum::<usize>(), 600);
    let mentions: Vec<_> = packs.iter().flat_map(|pack| &pack.prompts).collect();
    assert_eq!(mentions.len(), 120);
    assert!(mentions.iter().all(|prompt| prompt.mention.tokens.len() == 3));
    assert!(packs.iter().all(|pack| pack.text_len <= 2 * chunks::TOKENS + 3));
    assert!(!packs[0].decides && packs[packs.len() - 1].decides);
}

#[test]
fn the_window_keeps_the_newest_tokens() {
    let mut window = Window::new(5);
    for (tokens, name) in [(4, "a"), (3, "b"), (3, "c")] {
        window.push(tokens, name);
    }
    assert_eq!(window.visible().collect::<Vec<_>>(), [(&"b", 1..3), (&"c", 0..3)]);
    assert_eq!(window.distances(), [2f32.sqrt(), 2f32.sqrt(), 1.0, 1.0, 1.0]);
}
