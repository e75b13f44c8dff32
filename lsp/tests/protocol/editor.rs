//! A stand-in for an editor, with a folder of its own.

use lsp_server::{Message, Notification, Request, ResponseError};
use serde_json::{Value, json};
use std::collections::HashMap;
use std::io::{self, BufReader, PipeWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver};
use std::thread::JoinHandle;
use std::time::Duration;
use texgraph::Config;
use texgraph_lsp::{Ending, Server};

/// Marks the cursor in a text.
pub(crate) const CURSOR: char = '¦';
/// Only a server that hangs takes this long.
const PATIENCE: Duration = Duration::from_secs(120);

pub(crate) struct Editor {
    folder: tempfile::TempDir,
    input: PipeWriter,
    messages: Receiver<Message>,
    server: JoinHandle<io::Result<Ending>>,
    count: i32,
    /// The text and version of each open file, by name.
    open: HashMap<String, (String, i32)>,
    /// Every `publishDiagnostics` so far.
    pub(crate) published: Vec<Value>,
    pub(crate) log: Vec<String>,
}

impl Editor {
    pub(crate) fn new() -> Self {
        Self::with(|_| Server::new(Config::default()))
    }

    /// The server is made for the editor's folder.
    pub(crate) fn with(server: impl FnOnce(&Path) -> Server) -> Self {
        let mut editor = Self::uninitialised(server);
        let hover = json!({"contentFormat": ["markdown"]});
        let capabilities = json!({"textDocument": {"hover": hover}});
        editor.ask("initialize", json!({"capabilities": capabilities}));
        editor.tell("initialized", json!({}));
        editor
    }

    pub(crate) fn uninitialised(server: impl FnOnce(&Path) -> Server) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let server = server(folder.path());
        let (servers_input, input) = io::pipe().unwrap();
        let (output, servers_output) = io::pipe().unwrap();
        let (sender, messages) = mpsc::channel();
        std::thread::spawn(move || {
            let mut output = BufReader::new(output);
            while let Some(message) = Message::read(&mut output).unwrap() {
                _ = sender.send(message);
            }
        });
        Self {
            folder,
            input,
            messages,
            server: std::thread::spawn(move || server.serve(servers_input, servers_output)),
            count: 0,
            open: HashMap::new(),
            published: Vec::new(),
            log: Vec::new(),
        }
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().canonicalize().unwrap().join(name)
    }

    /// A name with a colon is a URI already.
    pub(crate) fn uri(&self, name: &str) -> String {
        if name.contains(':') {
            return name.into();
        }
        let path = self.path(name).display().to_string();
        format!("file://{}", path.replace(' ', "%20").replace('ö', "%C3%B6"))
    }

    pub(crate) fn save(&self, name: &str, text: impl AsRef<[u8]>) {
        texgraph::save_file(self.path(name), text.as_ref()).unwrap();
    }

    pub(crate) fn send_bytes(&mut self, bytes: &[u8]) {
        self.input.write_all(bytes).unwrap();
    }

    pub(crate) fn tell(&mut self, method: &str, params: Value) {
        let message = Message::from(Notification::new(method.into(), params));
        message.write(&mut self.input).unwrap();
    }

    pub(crate) fn ask(&mut self, method: &str, params: Value) -> Value {
        self.try_ask(method, params).unwrap()
    }

    pub(crate) fn try_ask(&mut self, method: &str, params: Value) -> Result<Value, ResponseError> {
        self.count += 1;
        let request = Request::new(self.count.into(), method.into(), params);
        Message::from(request).write(&mut self.input).unwrap();
        loop {
            if let Message::Response(response) = self.receive() {
                assert_eq!(response.id, self.count.into());
                return response.response_result;
            }
        }
    }

    fn receive(&mut self) -> Message {
        let message = self.messages.recv_timeout(PATIENCE);
        let message = message.unwrap_or_else(|_| panic!("no more after {:#?}", self.published));
        if let Message::Notification(Notification { method, params }) = &message {
            match method.as_str() {
                "textDocument/publishDiagnostics" => self.published.push(params.clone()),
                _ => self.log.push(params["message"].to_string()),
            }
        }
        message
    }

    /// Opens a file with this text, or replaces the text of one that is open. Nothing is saved.
    pub(crate) fn edit(&mut self, name: &str, text: &str) {
        self.count += 1;
        let mut document = json!({"uri": self.uri(name), "version": self.count});
        if (self.open.insert(name.into(), (text.into(), self.count))).is_some() {
            let params = json!({"textDocument": document, "contentChanges": [{"text": text}]});
            self.tell("textDocument/didChange", params);
        } else {
            document["languageId"] = "ron".into();
            document["text"] = text.into();
            self.tell("textDocument/didOpen", json!({"textDocument": document}));
        }
    }

    pub(crate) fn close(&mut self, name: &str) {
        self.open.remove(name);
        let params = json!({"textDocument": {"uri": self.uri(name)}});
        self.tell("textDocument/didClose", params);
    }

    /// Edits a file, and gives the diagnostics of that version.
    pub(crate) fn check(&mut self, name: &str, text: &str) -> Vec<Value> {
        self.edit(name, text);
        let version = self.count;
        self.wait_for(name, |published| published["version"] == version)
    }

    /// Waits until a file's diagnostics have exactly these codes.
    pub(crate) fn expect_codes(&mut self, name: &str, expected: &[&str]) -> Vec<Value> {
        self.wait_for(name, |published| {
            codes(published["diagnostics"].as_array().unwrap()) == expected
        })
    }

    fn wait_for(&mut self, name: &str, is_awaited: impl Fn(&Value) -> bool) -> Vec<Value> {
        let uri = self.uri(name);
        loop {
            let latest = self.published.iter().rfind(|one| one["uri"] == uri);
            if let Some(latest) = latest.filter(|latest| is_awaited(latest)) {
                return latest["diagnostics"].as_array().unwrap().clone();
            }
            self.receive();
        }
    }

    /// Asks about an offset of an open file.
    pub(crate) fn ask_at(&mut self, method: &str, name: &str, offset: usize) -> Value {
        let position = position(&self.open[name].0, offset);
        let params = json!({"textDocument": {"uri": self.uri(name)}, "position": position});
        self.ask(&format!("textDocument/{method}"), params)
    }

    /// Edits a file, and asks about the place of the [`CURSOR`] in it.
    pub(crate) fn ask_in(&mut self, method: &str, name: &str, text: &str) -> Value {
        self.edit(name, &text.replace(CURSOR, ""));
        self.ask_at(method, name, text.find(CURSOR).unwrap())
    }

    /// The labels of the completions at the [`CURSOR`].
    pub(crate) fn offers(&mut self, name: &str, text: &str) -> Vec<String> {
        let items = self.ask_in("completion", name, text);
        let items = items.as_array().unwrap().iter();
        let label = |item: &Value| item["label"].as_str().unwrap().to_owned();
        items.map(label).collect()
    }

    /// Closes the server's input, and waits for it to end.
    pub(crate) fn leave(self) -> Ending {
        drop(self.input);
        self.server.join().unwrap().unwrap()
    }

    /// Waits for the server to end while its input is still open.
    pub(crate) fn wait(self) -> Ending {
        self.server.join().unwrap().unwrap()
    }
}

pub(crate) fn codes(diagnostics: &[Value]) -> Vec<&str> {
    let codes = diagnostics.iter().map(|one| one["code"].as_str().unwrap());
    codes.collect()
}

/// The protocol's position of an offset, counted the slow way.
pub(crate) fn position(text: &str, offset: usize) -> Value {
    let before = text[..offset].replace("\r\n", "\n").replace('\r', "\n");
    let line = before.rsplit('\n').next().unwrap();
    json!({"line": before.matches('\n').count(), "character": line.encode_utf16().count()})
}

/// The protocol's range of the first place where a text has `part`.
pub(crate) fn range_of(text: &str, part: &str) -> Value {
    let start = text.find(part).unwrap();
    json!({"start": position(text, start), "end": position(text, start + part.len())})
}

/// Every `.ron` file below a folder of the repository, with its text.
pub(crate) fn files_in(folder: &str) -> Vec<(PathBuf, String)> {
    let repository = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let folder = repository.join(folder);
    let mut files = Vec::new();
    for relative in texgraph::Files::list(&texgraph::DiskFiles, &folder).unwrap() {
        if relative.extension().is_some_and(|end| end == "ron") {
            let path = folder.join(relative);
            let text = std::fs::read_to_string(&path).unwrap();
            files.push((path, text));
        }
    }
    assert!(files.len() > 5);
    files
}
