//! Requests that run all through a change, and the report of those that failed.

use std::fmt;
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::{Duration, Instant};

use super::{Answer, Client};

/// The time between an answer and the next request for the same URL. A shorter outage may go unnoticed.
/// With more than ten URLs it is longer, since the requests would keep two cores busy.
fn pause_for(urls: usize) -> Duration {
    Duration::from_millis(if urls > 10 { 250 } else { 50 })
}

/// Requests for one URL that failed one after the other. Times count from the start of the change.
#[derive(Debug)]
pub struct Outage {
    pub url: String,
    /// When each failed request was sent, and the answer that it got. There is at least one.
    pub failures: Vec<(Duration, Answer)>,
    /// When the next request that succeeded was sent. `None` means that the URL stayed down.
    pub end: Option<Duration>,
}

impl Outage {
    /// An outage that never ended is longer than any limit.
    pub fn length(&self) -> Duration {
        self.end.map_or(Duration::MAX, |end| end - self.failures[0].0)
    }
}

#[derive(Debug, Default)]
pub struct Report {
    pub sent: usize,
    pause: Duration,
    pub outages: Vec<Outage>,
}

impl Report {
    pub fn failed(&self) -> usize {
        self.outages.iter().map(|outage| outage.failures.len()).sum()
    }

    /// Envoy takes a name from its old listener a moment before the new one is ready, and answers 404 in between.
    /// On a busy machine a request can fall into that moment. A missing certificate or route would last longer.
    pub fn is_one_swap_of_listeners(&self) -> bool {
        let [outage] = &self.outages[..] else { return false };
        matches!(outage.failures[..], [(_, Answer::Status(404))]) && outage.length() < 5 * self.pause
    }

    /// Zero if no request failed. Compare it with a limit to allow for the proxy's own reload.
    pub fn longest_outage(&self) -> Duration {
        self.outages.iter().map(Outage::length).max().unwrap_or_default()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} of {} requests failed", self.failed(), self.sent)?;
        for Outage { url, failures, end } in &self.outages {
            let (start, answer) = &failures[0];
            let end = end.map_or("the end".into(), |end| format!("{end:.2?}"));
            write!(out, "\n{url}: {} from {start:.2?} to {end}, first with {answer:?}", failures.len())?;
        }
        Ok(())
    }
}

/// Waits until each URL gets its answer, then requests them all again and again while `change` runs,
/// and once more after it. A request fails if it gets any other answer.
#[track_caller]
pub fn during(client: &Client, sites: &[(&str, Answer)], change: impl FnOnce()) -> Report {
    assert!(!sites.is_empty(), "there is no URL to watch");
    for (url, expected) in sites {
        client.expect(url, expected.clone());
    }
    let (start, pause) = (Instant::now(), pause_for(sites.len()));
    std::thread::scope(|scope| {
        let spawn = |(url, expected): &(&str, Answer)| {
            let (url, expected, (sender, receiver)) = (url.to_string(), expected.clone(), channel());
            (sender, scope.spawn(move || watch(client, &url, &expected, start, pause, &receiver)))
        };
        // A thread stops when its sender is dropped, which also happens if `change` panics.
        let (senders, threads): (Vec<_>, Vec<_>) = sites.iter().map(spawn).unzip();
        change();
        drop(senders);
        let mut all = Report { pause, ..Report::default() };
        for one in threads.into_iter().map(|thread| thread.join().unwrap()) {
            all.sent += one.sent;
            all.outages.extend(one.outages);
        }
        all
    })
}

fn watch(
    client: &Client,
    url: &str,
    expected: &Answer,
    start: Instant,
    pause: Duration,
    stop: &Receiver<()>,
) -> Report {
    let mut report = Report::default();
    let mut is_last = false;
    loop {
        let (sent_at, answer) = (start.elapsed(), client.get(url));
        report.sent += 1;
        let ongoing = report.outages.last_mut().filter(|outage| outage.end.is_none());
        match (answer == *expected, ongoing) {
            (true, None) => {}
            (true, Some(outage)) => outage.end = Some(sent_at),
            (false, Some(outage)) => outage.failures.push((sent_at, answer)),
            (false, None) => {
                report.outages.push(Outage { url: url.into(), failures: vec![(sent_at, answer)], end: None });
            }
        }
        if is_last {
            return report;
        }
        is_last = stop.recv_timeout(pause) == Err(RecvTimeoutError::Disconnected);
    }
}
