//! Sharing the work on a large input among a few threads. The result is the same with any number of them.

use std::sync::LazyLock;

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// Below this size, starting threads costs more time than it saves.
const SMALLEST_SHARED_INPUT: usize = 1 << 20;

/// Each further thread costs memory, and gains little.
const MOST_THREADS: usize = 4;

/// With several shares each, a thread that is done early takes over from a slower one.
const SHARES_A_THREAD: usize = 8;

/// None where the system lets the process start no threads.
static POOL: LazyLock<Option<ThreadPool>> = LazyLock::new(|| {
    let cores = std::thread::available_parallelism().map_or(1, |cores| cores.get());
    ThreadPoolBuilder::new().num_threads(cores.min(MOST_THREADS)).build().ok()
});

/// Who does a piece of work: a pool of threads or, by default, the calling thread alone.
#[derive(Clone, Copy, Default)]
pub struct Threads(Option<&'static ThreadPool>);

impl Threads {
    /// The threads that are worth using for an input of this many bytes.
    pub fn for_length(bytes: usize) -> Self {
        if bytes < SMALLEST_SHARED_INPUT { Self(None) } else { Self(POOL.as_ref()) }
    }

    /// The results of `first` and `second`.
    pub fn both<A: Send, B: Send>(
        self,
        first: impl FnOnce() -> A + Send,
        second: impl FnOnce() -> B + Send,
    ) -> (A, B) {
        match self.0 {
            Some(pool) => pool.join(first, second),
            None => (first(), second()),
        }
    }

    /// The result of `work` for each item, in the order of the items.
    pub fn map<'i, I: Sync, T: Send>(self, items: &'i [I], work: impl Fn(&'i I) -> T + Sync) -> Vec<T> {
        self.map_pairs(items, |item| (work(item), ())).0
    }

    /// Like [`Self::map`], for work that has two results.
    pub fn map_pairs<'i, I: Sync, A: Send, B: Send>(
        self,
        items: &'i [I],
        work: impl Fn(&'i I) -> (A, B) + Sync,
    ) -> (Vec<A>, Vec<B>) {
        match self.0 {
            Some(pool) => pool.install(|| items.par_iter().map(&work).unzip()),
            None => items.iter().map(work).unzip(),
        }
    }

    /// Everything that `work` adds to its list, in the order of the items, or else the first item's error.
    /// `work` is also given the index of the item.
    pub fn try_collect<I: Sync, T: Send, E: Send>(
        self,
        items: &[I],
        work: impl Fn(usize, &I, &mut Vec<T>) -> Result<(), E> + Sync,
    ) -> Result<Vec<T>, E> {
        let share = items
            .len()
            .div_ceil(self.0.map_or(1, |pool| SHARES_A_THREAD * pool.current_num_threads()))
            .max(1);
        let starts: Vec<usize> = (0..items.len()).step_by(share).collect();
        let shares = self.map(&starts, |&start| {
            let mut results = Vec::new();
            for (index, item) in items.iter().enumerate().skip(start).take(share) {
                work(index, item, &mut results)?;
            }
            Ok(results)
        });
        let mut all = Vec::new();
        for results in shares {
            append(&mut all, results?);
        }
        Ok(all)
    }
}

/// Adds `more` to the end of `all`. If `more` is much the longer, its memory is reused, so that it is never held twice.
pub fn append<T>(all: &mut Vec<T>, mut more: Vec<T>) {
    if all.len() < more.len() / 2 {
        std::mem::swap(all, &mut more);
        all.splice(..0, more);
    } else {
        all.extend(more);
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;

    fn several() -> Threads {
        Threads::for_length(SMALLEST_SHARED_INPUT)
    }

    #[test]
    fn only_a_large_input_leaves_the_calling_thread() {
        let caller = std::thread::current().id();
        let worker = |threads: Threads| threads.map(&[()], |()| std::thread::current().id())[0];
        assert_eq!(worker(Threads::for_length(SMALLEST_SHARED_INPUT - 1)), caller);
        assert_ne!(worker(several()), caller);
    }

    #[test]
    fn results_keep_their_order_and_the_first_error_wins() {
        let items: Vec<usize> = (0..1001).collect();
        let failing_from = |first: usize| {
            several().try_collect(&items, |index, &item, results| {
                results.push(item);
                if index < first { Ok(()) } else { Err(index) }
            })
        };
        assert_eq!(failing_from(1001), Ok(items.clone()));
        assert_eq!([failing_from(3), failing_from(1000)], [Err(3), Err(1000)]);
    }

    #[test]
    fn a_panic_reaches_the_caller_and_the_work_is_not_run_again() {
        let runs = AtomicUsize::new(0);
        let fails_once = || assert_ne!(runs.fetch_add(1, Ordering::Relaxed), 0);
        assert!(std::panic::catch_unwind(|| several().both(|| (), fails_once)).is_err());
        assert_eq!(runs.into_inner(), 1);
    }
}
