//! Throughput of core's `trim` and `cutoff`, with half of each history kept.

use std::hint::black_box;
use std::time::Duration;

use criterion::{
    BenchmarkId, Criterion, SamplingMode, Throughput, criterion_group, criterion_main,
};
use trimcheck_cases::{Entry, Workload, shapes};
use trimcheck_core::{CutoffOptions, Keep, Message, Role, TrimOptions, cutoff, trim};
use trimcheck_oracle::{
    self as oracle, CutoffTerms, Origin, Outcome, Output, Terms, Trial, TrimTerms,
};

const SIZES: [usize; 4] = [1_000, 10_000, 100_000, 1_000_000];

/// A message as a user might hold it, with ids like a provider's.
struct Chat {
    role: Role,
    ids: Vec<String>,
    tokens: u64,
}

impl From<&Entry> for Chat {
    fn from(Entry { shape, cost, .. }: &Entry) -> Self {
        let role = match shape.role {
            oracle::Role::System => Role::System,
            oracle::Role::Ai => Role::Ai,
            oracle::Role::Tool => Role::Tool,
            oracle::Role::Human | oracle::Role::Summary => Role::Human,
        };
        let ids = shape
            .calls
            .iter()
            .chain(&shape.results)
            .map(|id| format!("call_{:024}", id.0))
            .collect();
        Self {
            role,
            ids,
            tokens: *cost,
        }
    }
}

impl Chat {
    fn ids_if(&self, role: Role) -> impl Iterator<Item = &str> {
        let ids = if self.role == role {
            &self.ids[..]
        } else {
            &[]
        };
        ids.iter().map(String::as_str)
    }
}

impl Message for Chat {
    type Id = str;

    fn role(&self) -> Role {
        self.role
    }

    fn calls(&self) -> impl Iterator<Item = &str> {
        self.ids_if(Role::Ai)
    }

    fn results(&self) -> impl Iterator<Item = &str> {
        self.ids_if(Role::Tool)
    }
}

/// The oracle must have nothing to say, not even that more could have been kept or summarized.
fn check(history: &[Entry], terms: &Terms, kept: &[usize]) {
    let input = shapes(history);
    let weigh = |selection: &[usize]| {
        selection
            .iter()
            .map(|&at| u128::from(history[at].cost))
            .sum()
    };
    let messages = kept.iter().map(|&at| input[at].clone()).collect();
    let origins = kept.iter().copied().map(Origin::Same).collect();
    let output = Output::new(messages, origins, weigh(kept));
    let trial = Trial::new(&input, terms, &weigh);
    assert_eq!(trial.judge(&Outcome::Returned(output)), []);
}

fn throughput(criterion: &mut Criterion) {
    for workload in Workload::ALL {
        let mut group = criterion.benchmark_group(workload.name());
        group.sampling_mode(SamplingMode::Flat).sample_size(20);
        group
            .warm_up_time(Duration::from_millis(300))
            .measurement_time(Duration::from_millis(1500));
        // As a test, it is built with little optimization, and only its answers matter.
        for size in SIZES.into_iter().take(if cfg!(debug_assertions) {
            2
        } else {
            SIZES.len()
        }) {
            let history = workload.history(size);
            let messages: Vec<Chat> = history.iter().map(Chat::from).collect();
            let half = trimcheck_cases::total_cost(&history) / 2;
            group.throughput(Throughput::Elements(size as u64));

            let options = TrimOptions::default();
            let run = || {
                trim(black_box(&messages), half, &options, |message| {
                    message.tokens
                })
                .expect("half fits")
            };
            check(
                &history,
                &Terms::Trim(TrimTerms::new(half)),
                &run().kept().collect::<Vec<_>>(),
            );
            group.bench_function(BenchmarkId::new("trim", size), |bencher| bencher.iter(run));

            let options = CutoffOptions::new(Keep::Tokens(half));
            let run = || {
                cutoff(black_box(&messages), &options, |message| message.tokens)
                    .expect("there is no budget")
            };
            check(
                &history,
                &Terms::Cutoff(CutoffTerms::new(oracle::Keep::Tokens(half))),
                &run().keep,
            );
            group.bench_function(BenchmarkId::new("cutoff", size), |bencher| {
                bencher.iter(run)
            });
        }
        group.finish();
    }
}

criterion_group!(benches, throughput);
criterion_main!(benches);
