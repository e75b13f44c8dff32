//! The protocol's life cycle, and the choice of what to do with each message.

use crate::buffers::Buffers;
use crate::checker::Checker;
use crate::requests::Requests;
use crate::transport::Client;
use crate::workspace::Workspace;
use crate::{Ending, Server};
use lsp_server::{ErrorCode, Message, Notification, Request, Response, ResponseError};
use lsp_types::{
    DidChangeTextDocumentParams, DidCloseTextDocumentParams, DidOpenTextDocumentParams,
    LspNotificationMethod, LspRequestMethod, MarkupKind, TextDocumentSyncKind,
};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, from_value, json};
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::Duration;

/// How soon a server with nothing to do sees that it has been cancelled.
const CANCEL_INTERVAL: Duration = Duration::from_millis(250);

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Starting,
    Serving,
    ShutDown,
}

struct Dispatcher {
    phase: Phase,
    buffers: Buffers,
    checker: Checker,
    requests: Requests,
}

pub(crate) fn run(
    server: Server,
    incoming: &Receiver<io::Result<Message>>,
    client: Client,
) -> io::Result<Ending> {
    let buffers = Buffers::over(server.config.current_files());
    let mut dispatcher = Dispatcher {
        phase: Phase::Starting,
        checker: Checker::start(Workspace::new(&server, &buffers), client.clone())?,
        requests: Requests::new(Workspace::new(&server, &buffers)),
        buffers,
    };
    while !server.progress.is_cancelled() {
        match incoming.recv_timeout(CANCEL_INTERVAL) {
            Ok(Ok(Message::Request(request))) => client.send(dispatcher.respond(request))?,
            Ok(Ok(Message::Notification(notification))) => {
                if let Err(error) = dispatcher.take_note(notification) {
                    client.log_error(&format!("a notification was ignored: {error}"))?;
                }
            }
            Ok(Err(error)) => client.log_error(&format!("a message was ignored: {error}"))?,
            Ok(Ok(Message::Response(_))) | Err(RecvTimeoutError::Timeout) => {}
            // `exit` ends the input too.
            Err(RecvTimeoutError::Disconnected) => {
                return Ok(match dispatcher.phase {
                    Phase::ShutDown => Ending::ShutDown,
                    _ => Ending::Abandoned,
                });
            }
        }
    }
    Ok(Ending::Cancelled)
}

impl Dispatcher {
    /// A panic, such as one in a host's importer, fails only its request.
    fn respond(&mut self, request: Request) -> Response {
        let id = request.id.clone();
        let result = catch_unwind(AssertUnwindSafe(|| self.answer(request)));
        let panicked = |_| Err(refusal(ErrorCode::InternalError, "the request panicked"));
        Response {
            id,
            response_result: result.unwrap_or_else(panicked),
        }
    }

    fn answer(&mut self, request: Request) -> Result<Value, ResponseError> {
        let Request { method, params, .. } = request;
        let method = LspRequestMethod::from(method.as_str());
        match (self.phase, method) {
            (Phase::Starting, LspRequestMethod::Initialize) => Ok(self.initialize(&params)),
            (Phase::Starting, _) => Err(refusal(
                ErrorCode::ServerNotInitialized,
                "the first request must be `initialize`",
            )),
            (Phase::ShutDown, _) => Err(refusal(
                ErrorCode::InvalidRequest,
                "the server has been shut down",
            )),
            (_, LspRequestMethod::Initialize) => Err(refusal(
                ErrorCode::InvalidRequest,
                "the server has been initialised already",
            )),
            (_, LspRequestMethod::Shutdown) => {
                self.checker.cancel();
                self.phase = Phase::ShutDown;
                Ok(Value::Null)
            }
            (_, LspRequestMethod::TextDocumentCompletion) => self.ask(params, Requests::complete),
            (_, LspRequestMethod::TextDocumentHover) => self.ask(params, Requests::hover),
            (_, LspRequestMethod::TextDocumentDefinition) => self.ask(params, Requests::definition),
            (_, LspRequestMethod::TextDocumentDocumentSymbol) => {
                self.ask(params, Requests::outline)
            }
            (_, method) => Err(refusal(
                ErrorCode::MethodNotFound,
                format!("there is no method `{method}`"),
            )),
        }
    }

    fn ask<P: DeserializeOwned, R: Serialize>(
        &mut self,
        params: Value,
        handler: fn(&mut Requests, P) -> R,
    ) -> Result<Value, ResponseError> {
        let params =
            from_value(params).map_err(|error| refusal(ErrorCode::InvalidParams, error))?;
        Ok(json!(handler(&mut self.requests, params)))
    }

    /// Only one capability is read, so that no slip in the rest can stop an editor from starting.
    fn initialize(&mut self, params: &Value) -> Value {
        let formats = params["capabilities"]["textDocument"]["hover"]["contentFormat"].as_array();
        if formats.is_some_and(|formats| formats.contains(&json!(MarkupKind::Markdown))) {
            self.requests.markup = MarkupKind::Markdown;
        }
        self.phase = Phase::Serving;
        json!({
            "serverInfo": {"name": "texgraph", "version": env!("CARGO_PKG_VERSION")},
            "capabilities": {
                "textDocumentSync": {
                    "openClose": true,
                    "change": TextDocumentSyncKind::Full,
                    "save": {"includeText": false},
                },
                "completionProvider": {"triggerCharacters": ["\"", "/", ".", "$", "=", "~", "@"]},
                "hoverProvider": true,
                "definitionProvider": true,
                "documentSymbolProvider": true,
            },
        })
    }

    fn take_note(&mut self, notification: Notification) -> serde_json::Result<()> {
        if self.phase != Phase::Serving {
            return Ok(());
        }
        let Notification { method, params } = notification;
        let buffers = &self.buffers;
        match LspNotificationMethod::from(method.as_str()) {
            LspNotificationMethod::TextDocumentDidOpen => {
                let params: DidOpenTextDocumentParams = from_value(params)?;
                self.checker.restart(|| buffers.open(params.text_document));
            }
            LspNotificationMethod::TextDocumentDidChange => {
                let params: DidChangeTextDocumentParams = from_value(params)?;
                self.checker.restart(|| buffers.change(params));
            }
            LspNotificationMethod::TextDocumentDidClose => {
                let params: DidCloseTextDocumentParams = from_value(params)?;
                self.checker
                    .restart(|| buffers.close(&params.text_document.uri));
            }
            LspNotificationMethod::TextDocumentDidSave
            | LspNotificationMethod::WorkspaceDidChangeWatchedFiles => self.checker.restart(|| ()),
            _ => {}
        }
        Ok(())
    }
}

fn refusal(code: ErrorCode, message: impl ToString) -> ResponseError {
    ResponseError {
        code: code as i32,
        message: message.to_string(),
        data: None,
    }
}
