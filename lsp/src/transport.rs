//! Messages to and from the editor.
//!
//! `lsp_server::Connection` would end the conversation at the first message that is not valid, so
//! only that crate's framing is used.

use lsp_server::{Message, Notification};
use lsp_types::{LogMessageNotification, LogMessageParams, MessageType};
use std::io::{self, BufReader, ErrorKind, Read, Write};
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex, PoisonError};

/// How much of a problem's description goes to the editor's log. It may quote a whole message.
const MAX_LOGGED_CHARACTERS: usize = 500;

/// Reads messages on a thread of its own, until `exit` or the end of the input. Each error stands
/// for one message that was not valid.
pub(crate) fn listen(
    input: impl Read + Send + 'static,
) -> io::Result<Receiver<io::Result<Message>>> {
    let (sender, receiver) = mpsc::channel();
    let read_all = move || {
        let mut input = BufReader::new(input);
        while let Some(read) = Message::read(&mut input).transpose() {
            let is_last = match &read {
                Ok(Message::Notification(notification)) => notification.method == "exit",
                Ok(_) => false,
                Err(error) => error.kind() != ErrorKind::InvalidData,
            };
            if sender.send(read).is_err() || is_last {
                break;
            }
        }
    };
    std::thread::Builder::new().spawn(read_all)?;
    Ok(receiver)
}

/// The way to the editor. Any thread may have a clone.
#[derive(Clone)]
pub(crate) struct Client(Arc<Mutex<dyn Write + Send>>);

impl Client {
    pub(crate) fn new(output: impl Write + Send + 'static) -> Self {
        Self(Arc::new(Mutex::new(output)))
    }

    pub(crate) fn send(&self, message: impl Into<Message>) -> io::Result<()> {
        let mut output = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        message.into().write(&mut &mut *output)
    }

    pub(crate) fn notify<N: lsp_types::Notification>(&self, params: N::Params) -> io::Result<()> {
        self.send(Notification::new(N::METHOD.into(), params))
    }

    /// Puts a problem that belongs to no request in the editor's log.
    pub(crate) fn log_error(&self, message: &str) -> io::Result<()> {
        self.notify::<LogMessageNotification>(LogMessageParams {
            kind: MessageType::Error,
            message: message.chars().take(MAX_LOGGED_CHARACTERS).collect(),
        })
    }
}
