//! The server: a thread that takes requests on loopback, and hands each to the handler.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::io;
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::pin::Pin;
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, ready};
use std::time::Duration;

use http_body_util::{BodyExt, LengthLimitError, Limited};
use hyper::body::{Bytes, Frame, Incoming, SizeHint};
use hyper::header::{CONTENT_TYPE, HeaderValue};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, StatusCode};
use hyper_util::rt::TokioIo;
use tokio::sync::oneshot;

use crate::handler::{Event, Handler, Outgoing};
use crate::setup::Setup;

/// A larger request gets a 413. It is Anthropic's limit.
pub const MOST_REQUEST_BYTES: usize = 32 << 20;
/// A stream breaks this long after its last event, so that the client has read that.
const PAUSE: Duration = Duration::from_millis(20);
const STACK_BYTES: usize = 8 << 20;

/// A provider that listens until it is dropped.
pub struct MockProvider {
    address: SocketAddr,
    handler: Arc<Mutex<Handler>>,
    is_open: Option<oneshot::Sender<()>>,
    thread: Option<std::thread::JoinHandle<()>>,
}

impl MockProvider {
    /// Listens on this port of loopback, or for 0 on a free one, and [begins](Self::begin).
    ///
    /// # Errors
    ///
    /// If the port is taken.
    pub fn start(port: u16, setup: Setup) -> io::Result<(Self, Receiver<Event>)> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
        listener.set_nonblocking(true)?;
        let address = listener.local_addr()?;
        let (events, received) = mpsc::channel();
        let handler = Arc::new(Mutex::new(Handler::new(setup, events)));
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()?;
        let listener = runtime.block_on(async { tokio::net::TcpListener::from_std(listener) })?;
        runtime.spawn(accept(listener, Arc::clone(&handler)));
        let (is_open, closed) = oneshot::channel();
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
        let provider = Self {
            address,
            handler,
            is_open: Some(is_open),
            thread: Some(thread.spawn(move || _ = runtime.block_on(closed))?),
        };
        Ok((provider, received))
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// The same as a URL with no path. A base URL may add any.
    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// Forgets all that came before, and plays this. An event is there before its reply is sent.
    pub fn begin(&self, setup: Setup) -> Receiver<Event> {
        let (events, received) = mpsc::channel();
        *lock(&self.handler) = Handler::new(setup, events);
        received
    }
}

impl Drop for MockProvider {
    fn drop(&mut self) {
        self.is_open = None;
        _ = self.thread.take().map(std::thread::JoinHandle::join);
    }
}

fn lock(handler: &Mutex<Handler>) -> MutexGuard<'_, Handler> {
    handler.lock().unwrap_or_else(PoisonError::into_inner)
}

async fn accept(listener: tokio::net::TcpListener, handler: Arc<Mutex<Handler>>) {
    loop {
        let Ok((socket, _)) = listener.accept().await else {
            // Out of descriptors, until some connection ends.
            tokio::time::sleep(PAUSE).await;
            continue;
        };
        _ = socket.set_nodelay(true);
        let handler = Arc::clone(&handler);
        let service = service_fn(move |request| respond(request, Arc::clone(&handler)));
        tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(socket), service));
    }
}

async fn respond(
    request: hyper::Request<Incoming>,
    handler: Arc<Mutex<Handler>>,
) -> Result<hyper::Response<Pieces>, Infallible> {
    let (head, mut body) = request.into_parts();
    let target = head.uri.path_and_query().map_or("", |it| it.as_str());
    let outgoing = match Limited::new(&mut body, MOST_REQUEST_BYTES).collect().await {
        Ok(bytes) => lock(&handler).serve(head.method == Method::POST, target, &bytes.to_bytes()),
        Err(error) if error.is::<LengthLimitError>() => {
            // A client that is still sending would not read the refusal.
            while let Some(Ok(_)) = body.frame().await {}
            lock(&handler).refuse_as_too_large(target)
        }
        Err(_) => Outgoing::json(400, &serde_json::json!({})),
    };
    let mut response = hyper::Response::new(Pieces {
        is_stream: outgoing.is_stream,
        pieces: outgoing.pieces.into_iter().map(Bytes::from).collect(),
        breaks: (outgoing.breaks).then(|| Box::pin(tokio::time::sleep(PAUSE))),
    });
    *response.status_mut() = StatusCode::from_u16(outgoing.status).unwrap_or_default();
    let kind = match outgoing.is_stream {
        true => "text/event-stream",
        false => "application/json",
    };
    let headers = response.headers_mut();
    headers.insert(CONTENT_TYPE, HeaderValue::from_static(kind));
    if matches!(outgoing.status, 429 | 500) {
        // The SDKs would otherwise wait for most of a second.
        headers.insert("retry-after-ms", HeaderValue::from_static("1"));
    }
    Ok(response)
}

struct Pieces {
    pieces: VecDeque<Bytes>,
    is_stream: bool,
    breaks: Option<Pin<Box<tokio::time::Sleep>>>,
}

impl hyper::body::Body for Pieces {
    type Data = Bytes;
    type Error = io::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context,
    ) -> Poll<Option<io::Result<Frame<Bytes>>>> {
        Poll::Ready(match (self.pieces.pop_front(), &mut self.breaks) {
            (Some(piece), _) => Some(Ok(Frame::data(piece))),
            (None, Some(pause)) => {
                ready!(pause.as_mut().poll(context));
                Some(Err(io::ErrorKind::ConnectionAborted.into()))
            }
            (None, None) => None,
        })
    }

    fn size_hint(&self) -> SizeHint {
        match self.is_stream {
            true => SizeHint::new(),
            false => SizeHint::with_exact(self.pieces.iter().map(|it| it.len() as u64).sum()),
        }
    }
}
