//! One [`Service`] as a WebAssembly module. The other half is the package's `src/instance.ts`.
//!
//! Only strings of bytes cross, which are called *parts*. JavaScript queues some and calls an
//! export. That takes them, gives its own, and says whether it succeeded. If it did not, its last
//! part is a failure's JSON. Calls are already JSON, so this needs no generated glue.

#![cfg(target_family = "wasm")]
#![expect(unsafe_code, reason = "imports and exports are a foreign interface")]

use std::cell::RefCell;
use texgraph::json::{BAD_REQUEST, Failure, Resolver, Service};
use texgraph::{Code, Config, Diagnostic, Progress};

#[link(wasm_import_module = "host")]
unsafe extern "C" {
    /// How many parts are queued.
    safe fn part_count() -> usize;
    /// The length of the first of them.
    safe fn part_length() -> usize;
    /// Moves the first of them to memory of that length.
    fn take_part(destination: *mut u8);
    /// Copies a part out.
    fn give_part(source: *const u8, length: usize);
    /// Asks a resolver about the last part that was given. It queues its answer, or else why it
    /// failed.
    safe fn resolve(resolver: usize) -> bool;
    /// Says that the last part that was given is the message of a panic.
    safe fn panicked();
}

thread_local! {
    static SERVICE: RefCell<Option<Service>> = const { RefCell::new(None) };
}

/// Starts the session. It takes the settings, and then each resolver's description.
#[unsafe(no_mangle)]
pub extern "C" fn start() -> bool {
    // A panic is a trap, which has no message of its own.
    std::panic::set_hook(Box::new(|panic| {
        give(panic.to_string().as_bytes());
        panicked();
    }));
    report(start_service())
}

/// Makes a call. It takes the name, the arguments and any buffers, and gives the reply and its own.
#[unsafe(no_mangle)]
pub extern "C" fn call() -> bool {
    report(SERVICE.with_borrow_mut(|service| match service {
        Some(service) => call_service(service),
        None => Err(Diagnostic::error(BAD_REQUEST, "the session has not started").into()),
    }))
}

fn start_service() -> Result<(), Failure> {
    let settings = take_text();
    let mut config = Config::default().no_threads();
    for position in 0..part_count() {
        let resolver = Resolver::described(&take_text(), move |claim| ask(position, claim))?;
        config = config.resolver(resolver);
    }
    SERVICE.set(Some(Service::new(&settings, config)?));
    Ok(())
}

fn call_service(service: &mut Service) -> Result<(), Failure> {
    let name = take_text();
    let arguments = take_text();
    let buffers: Vec<Vec<u8>> = (0..part_count()).map(|_| take()).collect();
    let buffers: Vec<&[u8]> = buffers.iter().map(Vec::as_slice).collect();

    let reply = service.call(&name, &arguments, &buffers, &Progress::default())?;
    give(reply.json.to_string().as_bytes());
    for buffer in reply.buffers {
        // Laying an image out takes a second copy of it, and a failed allocation would be a trap.
        if !has_room_for(buffer.size()) {
            let error =
                Diagnostic::error(Code::LIMIT, "there is no memory to hand the result over");
            return Err(error
                .with_help("render at a smaller size, or in rectangles")
                .into());
        }
        give(&buffer.into_bytes());
    }
    Ok(())
}

fn has_room_for(bytes: usize) -> bool {
    let mut trial = Vec::<u8>::new();
    let has_room = trial.try_reserve_exact(bytes).is_ok();
    // The optimiser may remove an allocation that nothing uses.
    std::hint::black_box(trial);
    has_room
}

fn ask(resolver: usize, claim: &str) -> Result<String, String> {
    give(claim.as_bytes());
    if resolve(resolver) {
        Ok(take_text())
    } else {
        Err(take_text())
    }
}

fn report(result: Result<(), Failure>) -> bool {
    if let Err(failure) = &result {
        give(failure.to_json().to_string().as_bytes());
    }
    result.is_ok()
}

fn take() -> Vec<u8> {
    let mut part = vec![0; part_length()];
    // SAFETY: the host writes as many bytes as it has just said that the part has.
    unsafe { take_part(part.as_mut_ptr()) };
    part
}

fn take_text() -> String {
    String::from_utf8_lossy(&take()).into_owned()
}

fn give(part: &[u8]) {
    // SAFETY: the host only reads the slice, and only during the call.
    unsafe { give_part(part.as_ptr(), part.len()) };
}
