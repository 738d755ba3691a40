use flate2::{Compression, write::GzEncoder};
use std::io::{Cursor, Write};
use turnstate::{Dialogue, DialogueReader, Role};

const A: &str = r#"{"id": "a", "messages": [{"role": "user", "content": "Hi"}]}"#;
const B: &str = r#"{"id": "b", "messages": []}"#;

/// Each dialogue's id, or its place and its error.
fn read(bytes: impl Into<Vec<u8>>) -> Vec<String> {
    let describe = |(place, dialogue): (String, turnstate::Result<Dialogue>)| match dialogue {
        Ok(dialogue) => dialogue.id().as_str().unwrap().to_owned(),
        Err(error) => format!("{place}: {error}"),
    };
    DialogueReader::new(Cursor::new(bytes.into())).unwrap().map(describe).collect()
}

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn files_are_read_as_people_save_them() {
    for bytes in [
        format!("{A}\n{B}").into_bytes(),
        format!("\u{feff}{A}\r\n\r\n  {B}  \r\n\r\n").into_bytes(),
        format!("\u{feff}\n[\n  {A},\n  {B}\n]\n").into_bytes(),
        gzip(&format!("{A}\n{B}\n")),
        [gzip(&format!("{A}\n")), gzip(B)].concat(),
    ] {
        assert_eq!(read(bytes), ["a", "b"]);
    }
    assert!(read("").is_empty() && read("[]").is_empty());
}

#[test]
fn a_bad_line_is_named_and_the_rest_are_read() {
    let cases: [(&[u8], &str); 7] = [
        (b"{\"id\": ", "not valid JSON"),
        (b"[1]", "\"messages\" list"),
        (b"{\"messages\": [{\"content\": \"x\"}]}", "messages[0]: it needs a \"role\""),
        (b"{\"messages\": [{\"role\": \"usr\", \"content\": \"x\"}]}", "unknown role \"usr\""),
        (b"{\"messages\": [{\"role\": \"user\", \"text\": \"x\"}]}", "needs a \"content\""),
        (b"{\"messages\": [], \"reference_date\": \"soon\"}", "reference_date"),
        (b"{\"messages\": [], \"id\": \"caf\xe9\"}", "save the file as UTF-8"),
    ];
    for (line, words) in cases {
        let items = read([A.as_bytes(), b"\n\n", line, b"\n", B.as_bytes()].concat());
        assert!(items[1].starts_with("line 3: ") && items[1].contains(words), "{items:?}");
        assert_eq!([&items[0], &items[2]], ["a", "b"]);
    }
}

#[test]
fn a_cut_gzip_file_is_an_error() {
    let whole = gzip(&format!("{A}\n{B}\n"));
    assert!(read(&whole[..whole.len() - 12]).last().unwrap().contains("cannot read on"));
}

#[test]
fn chat_logs_are_read_as_they_are_stored() {
    let dialogue: Dialogue = r#"{"messages": [
        {"role": "system", "content": "Be kind."},
        {"role": "assistant", "tool_calls": []},
        {"role": "tool", "content": {"rows": 3}},
        {"role": "Assistant", "content": null},
        {"role": "user", "content": [{"type": "text", "text": "A"}, {"type": "image_url"}, "B"]}]}"#
        .parse()
        .unwrap();
    let messages: Vec<_> =
        dialogue.messages().iter().map(|it| (it.role, it.content.as_str())).collect();
    let (system, assistant) = ((Role::System, ""), (Role::Assistant, ""));
    assert_eq!(messages, [system, assistant, system, assistant, (Role::User, "A\nB")]);
}
