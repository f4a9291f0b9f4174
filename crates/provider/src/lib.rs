//! A mock provider on loopback. It speaks OpenAI Chat and Responses, Anthropic Messages and Gemini,
//! plays a script as its model, and refuses what the real provider refuses.
//!
//! ```
//! use std::io::{Read, Write};
//! use trimcheck_provider::{Event, MockProvider, Setup};
//!
//! let (provider, events) = MockProvider::start(0, Setup::default())?;
//!
//! let body = r#"{"model":"gpt-4o","messages":[{"role":"tool","tool_call_id":"c1","content":"18 C"}]}"#;
//! let mut socket = std::net::TcpStream::connect(provider.address())?;
//! let head = "POST /v1/chat/completions HTTP/1.1\r\nconnection: close\r\ncontent-length";
//! write!(socket, "{head}: {}\r\n\r\n{body}", body.len())?;
//! assert!(std::io::read_to_string(socket)?.starts_with("HTTP/1.1 400"));
//!
//! let Event::Request(heard) = events.recv()? else { panic!() };
//! assert_eq!(heard.violations[0].rule.name, "orphan-result");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! It makes no outgoing call, and never looks at a header. It must not know about child processes
//! or command lines, and it decides no rule itself.

mod arguments;
mod cursor;
mod dialects;
mod environment;
mod handler;
mod http;
mod memory;
mod model;
mod purpose;
mod reply;
mod setup;

pub use environment::{PROVIDER_HOSTS, environment};
pub use handler::Event;
pub use http::{MOST_REQUEST_BYTES, MockProvider};
pub use setup::{ModelOptions, Replies, Setup, Tool};
pub use trimcheck_cases::script;
