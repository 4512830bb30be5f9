//! Promises about memory. They have a binary to themselves, because they replace its allocator.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use maskwright::{Compiler, KeyOrder, SchemaOptions, Vocabulary};
use maskwright_tests::vocabularies::{O200K_STOP, o200k, o200k_encode, o200k_tokens};

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;
static LIVE_BYTES: AtomicUsize = AtomicUsize::new(0);
static PEAK_BYTES: AtomicUsize = AtomicUsize::new(0);
/// The byte counts cover every thread, so the tests take turns.
static TURN: Mutex<()> = Mutex::new(());

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
}

#[expect(unsafe_code, reason = "an allocator cannot be written without it")]
// SAFETY: Every request goes to the system's allocator unchanged, and counting allocates nothing.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        PEAK_BYTES.fetch_max(LIVE_BYTES.fetch_add(layout.size(), Relaxed) + layout.size(), Relaxed);
        // SAFETY: The caller upholds the same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        LIVE_BYTES.fetch_sub(layout.size(), Relaxed);
        // SAFETY: The pointer came from `System.alloc`, with this layout.
        unsafe { System.dealloc(pointer, layout) }
    }
}

const ORDER: &str = r##"{
    "properties": {
        "note": {"type": "string"},
        "title": {"type": "string", "maxLength": 20},
        "placed": {"type": "string", "format": "date-time"},
        "price": {"type": "number", "minimum": 0, "multipleOf": 0.01},
        "tags": {"items": {"pattern": "^[a-z-]+$"}, "uniqueItems": true},
        "ship": {"oneOf": [{"enum": ["post", "courier"]}, {"type": "object", "required": ["to"]}]},
        "parts": {"items": {"$ref": "#"}}
    },
    "required": ["note"]
}"##;
const ORDER_TEXT: &str = r#"{
  "note": "Leave it \"next door\" \u2014 thanks", "title": "Café table",
  "placed": "2030-01-31T09:30:00Z", "price": 129.95, "tags": ["oak", "flat-pack"],
  "ship": {"to": [1, null]}, "parts": [{"note": "", "ship": "post"}], "extra": {"a": 1, "b": 2}
}"#;

#[test]
fn a_warm_step_allocates_nothing() {
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    let compiler = Compiler::new(o200k());
    let tokens = [o200k_encode(ORDER_TEXT), vec![O200K_STOP]].concat();
    let mut row = vec![0; compiler.vocabulary().mask_words()];
    for key_order in [KeyOrder::Declared, KeyOrder::Any] {
        // The text has unlisted keys, which the matcher must remember.
        let options = SchemaOptions::default().key_order(key_order).close_objects(false);
        let mut matcher = compiler.json_schema(ORDER, &options).unwrap().matcher();
        let mut replay = || {
            matcher.reset();
            let allocations_in_step = |&token| {
                let before = ALLOCATIONS.get();
                matcher.fill_mask(&mut row).unwrap();
                assert_eq!(matcher.accept(token), Ok(true));
                ALLOCATIONS.get() - before
            };
            Vec::from_iter(tokens.iter().map(allocations_in_step))
        };
        assert!(replay().iter().sum::<usize>() > 0, "the allocator is not counting");
        assert_eq!(replay(), vec![0; tokens.len()]);
    }
}

#[test]
fn preparing_o200k_peaks_under_64_megabytes() {
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    let tokens = o200k_tokens();
    let before = LIVE_BYTES.load(Relaxed);
    PEAK_BYTES.store(before, Relaxed);

    let compiler = Compiler::new(Vocabulary::new(tokens.clone(), [O200K_STOP]).unwrap());

    let [peak, kept] = [&PEAK_BYTES, &LIVE_BYTES].map(|bytes| bytes.load(Relaxed) - before);
    assert!(peak < 64_000_000, "{peak} bytes at the peak");
    let reported = compiler.vocabulary().size_bytes() + compiler.cache_stats().bytes;
    assert!(reported.abs_diff(kept) < kept / 4, "reports {reported} bytes, but keeps {kept}");
}
