//! Times whole processes beside their peers, in one run: `cargo bench`.
//! It needs the programs of `.ci/install-tools`, and fails if a target is missed.
//! `cargo bench -- WORD…` measures only the rows whose first column has one of those words.

mod crowds;
mod inputs;
mod layouts;
mod repository;

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};
use std::time::{Duration, Instant};

use wait4::{ResUse, Wait4};

const PROGRAM: &str = env!("CARGO_BIN_EXE_tenantgate");

const PLAN: &str = "plan --to-set publishing.certificates.solver=dns01";

/// With this argument, the benchmark is the program that reads all and then writes it.
const COPY: &str = "--copy";

/// With this argument first, the benchmark runs the command that follows, and prints its peak memory in bytes.
const PEAK: &str = "--peak";

struct Bench {
    folder: tempfile::TempDir,
    tools: PathBuf,
    /// If there are any, only the rows that have one of them are measured.
    words: Vec<String>,
    has_measured: bool,
    has_missed: bool,
}

/// One process to time. Its stdout is drained through a pipe, as Helm would.
struct Run {
    program: PathBuf,
    arguments: Vec<String>,
    stdin: Option<PathBuf>,
}

fn main() -> ExitCode {
    if let [first, program, arguments @ ..] = &std::env::args().skip(1).collect::<Vec<_>>()[..]
        && first == PEAK
    {
        println!("{}", run_to_end(Command::new(program).args(arguments)).rusage.maxrss);
        return ExitCode::SUCCESS;
    }
    if std::env::args().any(|argument| argument == COPY) {
        let mut all = Vec::new();
        return std::io::stdin()
            .read_to_end(&mut all)
            .and_then(|_| std::io::stdout().write_all(&all))
            .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS);
    }
    let default_tools = || Path::new(env!("CARGO_MANIFEST_DIR")).join("target/tools");
    let tools = std::env::var_os("TENANTGATE_TOOLS").map_or_else(default_tools, PathBuf::from);
    // Cargo adds `--bench`.
    let words = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let folder = tempfile::tempdir().unwrap();
    let mut bench = Bench { folder, tools, words, has_measured: false, has_missed: false };
    bench.write("values.yaml", inputs::VALUES);
    println!("| Work | Measured | Against | Ratio | Target |\n| --- | --: | --: | --: | --- |");
    bench.beside_helm();
    bench.beside_kustomize();
    bench.beside_yq();
    bench.scaling();
    bench.other_scaling();
    bench.layouts();
    bench.crowds();
    bench.teams();
    bench.registry();
    bench.expansion();
    bench.beside_flux_local();
    if !bench.has_measured {
        eprintln!("no row has any of the words {:?}", bench.words);
        return ExitCode::FAILURE;
    }
    ExitCode::from(u8::from(bench.has_missed))
}

impl Bench {
    fn beside_helm(&mut self) {
        let chart = Path::new(env!("CARGO_MANIFEST_DIR")).join("charts/tenant-gateway");
        assert!(
            Command::new("cp")
                .arg("-R")
                .arg(chart)
                .arg(self.folder.path().join("chart"))
                .status()
                .unwrap()
                .success()
        );
        let routes: Vec<_> = (0..10).map(|n| inputs::route("tenant-acme", n, "acme.example.org")).collect();
        self.write("chart/templates/routes.yaml", &inputs::as_stream(&routes));
        for major in ["helm3", "helm4"] {
            let helm = self.peer(
                &format!("{major}/bin/helm"),
                "template acme chart -n tenant-acme -f values.yaml --set apex=acme.example.org",
            );
            let rendered = self.command(&helm).output().unwrap().stdout;
            let input = self.write("rendered.yaml", &String::from_utf8(rendered).unwrap());
            self.faster(
                &format!("`render` of one tenant with ten routes; `{major} template`"),
                [&Self::ours("render", &input), &helm],
                41,
                10.0,
            );
        }
    }

    fn beside_kustomize(&mut self) {
        let input = self.write("crds/all.yaml", &inputs::as_stream(&inputs::crds(5_000_000)));
        self.write("crds/kustomization.yaml", "resources: [all.yaml]\n");
        let render = Self::ours("render", &input);
        self.faster(
            &format!("`render` of {} of CRDs and one tenant; `kustomize build`", megabytes(size(&input))),
            [&render, &self.peer("common/bin/kustomize", "build crds")],
            7,
            100.0,
        );
        let copy = Run {
            program: std::env::current_exe().unwrap(),
            arguments: vec![COPY.into()],
            stdin: Some(input.clone()),
        };
        self.at_most(
            "`render` of those CRDs; a program that only copies its input",
            [&render, &copy],
            41,
            1.5,
        );
    }

    fn beside_yq(&mut self) {
        let input = self.write("fleet.yaml", &inputs::as_stream(&inputs::fleet(10_000)));
        let (render, yq) = (Self::ours("render", &input), self.peer("common/bin/yq", ". fleet.yaml"));
        self.faster("`render` of 10,000 tenants with 50,000 routes; `yq .`", [&render, &yq], 11, 5.0);
        self.at_most_bytes("peak memory of that `render`; the size of its input", 8.0, |bench| {
            [bench.peak_bytes(&render), size(&input)]
        });
        let list = self.write("list.yaml", &inputs::as_list(&inputs::fleet(10_000)));
        for (work, run, target) in [
            (
                "`render` of those tenants in one List; in separate documents",
                Self::ours("render", &list),
                1.15,
            ),
            ("`plan` of those tenants; `render`", Self::ours(PLAN, &input), 1.7),
        ] {
            self.at_most(work, [&run, &render], 7, target);
        }
    }

    fn scaling(&mut self) {
        for (form, join) in
            [("documents", inputs::as_stream as fn(&[String]) -> String), ("one List", inputs::as_list)]
        {
            let [small, large] = [1_000, 10_000]
                .map(|n| self.write(&format!("{n}.yaml"), &join(&inputs::fleet_with_services(n))));
            for command in ["render", "check", "explain", PLAN] {
                let work = format!(
                    "`{}`, tenants with Services in {form}: 10,000; 1,000",
                    command.split(' ').next().unwrap()
                );
                self.tenfold(&work, &[Self::ours(command, &small), Self::ours(command, &large)]);
            }
        }
    }

    fn other_scaling(&mut self) {
        let rows: [(&str, &str, inputs::Generator); 3] = [
            ("`render`, tenants with fitted routes", "render --set tenantgate.fitRoutes=true", inputs::fleet),
            ("`flux`, tenants", "flux", inputs::fleet),
            ("`render`, Gateways of one namespace", "render", inputs::crowded_namespace),
        ];
        for (work, command, generate) in rows {
            let [small, large] =
                [1_000, 10_000].map(|n| self.write(&format!("{n}.yaml"), &inputs::as_stream(&generate(n))));
            self.tenfold(
                &format!("{work}: 10,000; 1,000"),
                &[Self::ours(command, &small), Self::ours(command, &large)],
            );
        }
    }

    fn layouts(&mut self) {
        self.write("sets.yaml", layouts::SETS);
        self.write("moved.yaml", &layouts::gateway_for_another_domain());
        let with_sets = (" -f sets.yaml", "--to-set tenantgate.issuerRef.name=other");
        let rows: [(&str, usize, inputs::Generator, (&str, &str)); 3] = [
            ("tenants on one Gateway: 10,000; 1,000", 10_000, layouts::shared_gateway, with_sets),
            ("Gateways with ListenerSets: 2,000; 200", 2_000, layouts::gateways_with_sets, with_sets),
            (
                "hand-written routes: 10,000; 1,000",
                10_000,
                layouts::hand_written,
                ("", "--to-input moved.yaml"),
            ),
        ];
        for (work, count, generate, (values, change)) in rows {
            let inputs = [count / 10, count]
                .map(|n| self.write(&format!("{n}.yaml"), &inputs::as_stream(&generate(n))));
            let commands =
                [("render", String::new()), ("check", String::new()), ("plan", format!(" {change}"))];
            let [render, _, plan] = commands.map(|(command, options)| {
                let runs =
                    inputs.each_ref().map(|input| Self::ours(&format!("{command}{values}{options}"), input));
                self.tenfold(&format!("`{command}`, {work}"), &runs);
                runs
            });
            self.at_most_bytes("peak memory at the larger size: `plan`; `render`", 3.0, |bench| {
                [&plan, &render].map(|[_, large]| bench.peak_bytes(large))
            });
        }
    }

    fn crowds(&mut self) {
        for crowd in crowds::ALL {
            let sizes = [crowd.size / 10, crowd.size];
            let files = sizes.map(|n| {
                let crowds::Files { values, input } = (crowd.generate)(n);
                let values = values.map(|values| self.write(&format!("values{n}.yaml"), &values));
                (values, self.write(&format!("{n}.yaml"), &input))
            });
            for command in crowd.commands {
                let runs = files.each_ref().map(|(values, input)| {
                    let mut arguments = Vec::from_iter(command.split(' ').map(str::to_owned));
                    arguments.extend(values.iter().map(|file| format!("--values={}", file.display())));
                    arguments.extend((!command.starts_with("init")).then(|| "--warn=all".into()));
                    Run { program: PROGRAM.into(), arguments, stdin: Some(input.clone()) }
                });
                let [small, large] = sizes.map(with_comma);
                self.tenfold(&format!("`{command}`, crowd of {}: {large}; {small}", crowd.name), &runs);
            }
        }
    }

    fn teams(&mut self) {
        let inputs = [1_000, 10_000].map(|n| {
            let crowds::Files { values, input } = crowds::teams(n);
            self.write(&format!("teams{n}.yaml"), &values.unwrap_or_default());
            (n, self.write(&format!("{n}.yaml"), &input))
        });
        for (mode, set) in crowds::MODES {
            let runs = |command: &str| {
                inputs.each_ref().map(|(n, input)| {
                    let arguments = format!("{command} -f teams{n}.yaml --set {set}");
                    let arguments = arguments.split(' ').map(str::to_owned).collect();
                    Run { program: PROGRAM.into(), arguments, stdin: Some(input.clone()) }
                })
            };
            let [render, _] = ["render", "check"].map(|command| {
                let runs = runs(command);
                self.tenfold(
                    &format!("`{command}`, teams in the values under `{mode}`: 10,000; 1,000"),
                    &runs,
                );
                runs
            });
            let plan = runs("plan --to-set tenantgate.issuerRef.name=other");
            self.at_most_bytes(
                &format!("peak memory of those 10,000 teams under `{mode}`: `plan`; `render`"),
                3.0,
                |bench| [&plan, &render].map(|[_, large]| bench.peak_bytes(large)),
            );
        }
    }

    fn registry(&mut self) {
        let runs = [1_000, 10_000].map(|n| {
            self.write(&format!("registry{n}.yaml"), &inputs::registry(n));
            let input = self.write("asker.yaml", inputs::ASKS_FOR_REGISTRY);
            Self::ours(&format!("render -f registry{n}.yaml"), &input)
        });
        self.tenfold("`render`, tenants in the values: 10,000; 1,000", &runs);
        let nothing = self.write("nothing.yaml", "");
        self.tenfold(
            "`policy`, tenants in the values: 10,000; 1,000",
            &[1_000, 10_000].map(|n| Self::ours(&format!("policy -f registry{n}.yaml"), &nothing)),
        );
    }

    /// It needs the chart of [`Self::beside_helm`].
    fn expansion(&mut self) {
        self.write("releases/all.yaml", &inputs::as_stream(&inputs::releases(100)));
        self.write("loop.sh", "for n in $(seq 100); do helm template gateway chart -n tenant-t$n --set apex=t$n.example.org || exit; done");
        let shell = Run { program: "sh".into(), arguments: vec!["loop.sh".into()], stdin: None };
        let expand =
            Run { program: PROGRAM.into(), arguments: vec!["expand".into(), "releases".into()], stdin: None };
        self.at_most(
            "`expand` of 100 HelmReleases; a shell loop over `helm template`",
            [&expand, &shell],
            3,
            0.7,
        );
    }

    fn beside_flux_local(&mut self) {
        let in_repository = |count: usize, script: &str| {
            let script = format!("cd flux{count} && {}", script.replace("tenantgate", PROGRAM));
            Run { program: "sh".into(), arguments: vec!["-c".into(), script], stdin: None }
        };
        for count in [80, 800] {
            for (name, content) in repository::files(count) {
                self.write(&format!("flux{count}/{name}"), &content);
            }
            let commit = "git init -q && git add . && git -c user.name=bench -c user.email=bench@example.org commit -m all";
            self.once(&in_repository(count, commit));
        }
        let [small, large] = [80, 800].map(|count| in_repository(count, "tenantgate expand clusters/prod"));
        let peer = in_repository(80, "flux-local build all --enable-helm clusters/prod");
        let work = "`expand` of 80 Kustomizations; `flux-local build`";
        if self.is_wanted(work) {
            for run in [&small, &peer] {
                let printed = String::from_utf8(self.command(run).output().unwrap().stdout).unwrap();
                assert_eq!(printed.matches("\nkind: HTTPRoute\n").count(), 78, "both must do the same work");
            }
        }
        self.faster(work, [&small, &peer], 3, 3.0);
        self.at_most("`expand`: 800 Kustomizations; 80", [&large, &small], 1, 13.0);

        // Each run makes a new change, which no cache can have seen.
        let plan = "sed -i \"s/host: [^.]*/host: new$$/\" apps/team3/app3/app/release.yaml && \
                    tenantgate plan --base HEAD --expand --warn all clusters/prod";
        let check = in_repository(80, "tenantgate check --expand --warn all clusters/prod");
        let work = "`plan --base` of a change to one file of those 80 Kustomizations; `check`";
        self.at_most(work, [&in_repository(80, plan), &check], 5, 1.2);
        // The first run fills the cache, and is not the median.
        let cached = in_repository(80, &format!("{plan} --chart-cache ../cache"));
        self.at_most(
            "that `plan` of 80 Kustomizations with a warm `--chart-cache`; `check`",
            [&cached, &check],
            5,
            0.1,
        );
    }

    fn is_wanted(&self, work: &str) -> bool {
        self.words.is_empty() || self.words.iter().any(|word| work.contains(word))
    }

    fn at_most(&mut self, work: &str, runs: [&Run; 2], rounds: usize, target: f64) {
        if !self.is_wanted(work) {
            return;
        }
        let [measured, against] = self.medians(runs, rounds);
        let ratio = measured.div_duration_f64(against);
        self.row(work, [time(measured), time(against)], ratio, &format!("at most {target}"), ratio <= target);
    }

    fn at_most_bytes(&mut self, work: &str, target: f64, measure: impl FnOnce(&Self) -> [u64; 2]) {
        if !self.is_wanted(work) {
            return;
        }
        let [measured, against] = measure(self);
        let ratio = measured as f64 / against as f64;
        self.row(
            work,
            [measured, against].map(megabytes),
            ratio,
            &format!("at most {target}"),
            ratio <= target,
        );
    }

    /// The second run has ten times the input of the first.
    fn tenfold(&mut self, work: &str, [small, large]: &[Run; 2]) {
        self.at_most(work, [large, small], 11, 13.0);
    }

    fn write(&self, name: &str, content: &str) -> PathBuf {
        let path = self.folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    fn ours(command: &str, input: &Path) -> Run {
        // The generated routes have faults, so that findings are part of the work.
        let warn = (!command.starts_with("policy")).then_some("--warn=all");
        let arguments =
            command.split(' ').chain(["-f", "values.yaml"]).chain(warn).map(str::to_owned).collect();
        Run { program: PROGRAM.into(), arguments, stdin: Some(input.to_owned()) }
    }

    fn peer(&self, program: &str, arguments: &str) -> Run {
        let program = self.tools.join(program);
        assert!(program.exists(), "{} is missing; run .ci/install-tools", program.display());
        Run { program, arguments: arguments.split(' ').map(str::to_owned).collect(), stdin: None }
    }

    fn command(&self, run: &Run) -> Command {
        let mut command = Command::new(&run.program);
        command
            .args(&run.arguments)
            .current_dir(self.folder.path())
            .env("KUBECONFIG", self.folder.path().join("none"));
        let tools =
            ["helm3", "common", "hooks", "flux-local"].map(|prefix| self.tools.join(prefix).join("bin"));
        command.env(
            "PATH",
            std::env::join_paths(tools.into_iter().chain(["/usr/bin".into(), "/bin".into()])).unwrap(),
        );
        command.stdin(run.stdin.as_ref().map_or_else(Stdio::null, |path| File::open(path).unwrap().into()));
        command
    }

    fn once(&self, run: &Run) -> Duration {
        let start = Instant::now();
        run_to_end(&mut self.command(run));
        start.elapsed()
    }

    /// Linux starts a child's peak at that of its parent, and this process has held large inputs.
    /// So a fresh, small process starts the one that is measured.
    fn peak_bytes(&self, run: &Run) -> u64 {
        let mut arguments = vec![PEAK.to_owned(), run.program.display().to_string()];
        arguments.extend_from_slice(&run.arguments);
        let parent = Run { program: std::env::current_exe().unwrap(), arguments, stdin: run.stdin.clone() };
        let printed = self.command(&parent).stderr(Stdio::inherit()).output().unwrap().stdout;
        String::from_utf8(printed).unwrap().trim().parse().unwrap()
    }

    /// The two take turns, so that a busy machine slows both.
    fn medians(&self, runs: [&Run; 2], rounds: usize) -> [Duration; 2] {
        let samples: Vec<[Duration; 2]> = (0..rounds).map(|_| runs.map(|run| self.once(run))).collect();
        [0, 1].map(|side| {
            let mut times: Vec<Duration> = samples.iter().map(|pair| pair[side]).collect();
            times.sort();
            times[rounds / 2]
        })
    }

    fn faster(&mut self, work: &str, runs: [&Run; 2], rounds: usize, target: f64) {
        if !self.is_wanted(work) {
            return;
        }
        let [ours, theirs] = self.medians(runs, rounds);
        let ratio = theirs.div_duration_f64(ours);
        self.row(work, [time(ours), time(theirs)], ratio, &format!("{target} times faster"), ratio >= target);
    }

    fn row(&mut self, work: &str, [measured, against]: [String; 2], ratio: f64, target: &str, is_met: bool) {
        self.has_measured = true;
        self.has_missed |= !is_met;
        println!(
            "| {work} | {measured} | {against} | {ratio:.2} | {target}{} |",
            if is_met { "" } else { ": MISSED" }
        );
    }
}

/// Runs a command that must succeed and print something.
fn run_to_end(command: &mut Command) -> ResUse {
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let printed = std::io::copy(&mut child.stdout.take().unwrap(), &mut std::io::sink()).unwrap();
    let usage = child.wait4().unwrap();
    assert!(usage.status.success() && printed > 0, "{command:?} failed");
    usage
}

fn size(path: &Path) -> u64 {
    fs::metadata(path).unwrap().len()
}

/// For a number below a million.
fn with_comma(number: usize) -> String {
    if number < 1000 { number.to_string() } else { format!("{},{:03}", number / 1000, number % 1000) }
}

fn megabytes(bytes: u64) -> String {
    format!("{:.1} MB", bytes as f64 / 1e6)
}

fn time(taken: Duration) -> String {
    format!("{:.1} ms", taken.as_secs_f64() * 1e3)
}
