// The Debian package, unpacked where no checkout is.

#include <gmock/gmock.h>

#include <sstream>

#include "tests/acceptance/shop.hpp"

namespace harness {
namespace {

Words lines_of(const std::string& text) {
  Words lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

// The first word of each line in the list under a heading of --help.
Words listed(const std::string& help, const std::string& heading) {
  const size_t start = help.find(heading + ":\n") + heading.size() + 2;
  Words words;
  for (const std::string& line : lines_of(help.substr(start, help.find("\n\n", start) - start)))
    std::istringstream(line) >> words.emplace_back();
  return words;
}

// They stand under a heading for each job.
Words commands_in(const std::string& help) {
  Words commands;
  for (const std::string& line : lines_of(help.substr(0, help.find("\nExample")))) {
    if (line.starts_with("  ")) std::istringstream(line) >> commands.emplace_back();
  }
  return commands;
}

struct Package : OneTarget {
  Package() {
    Command{{"cpack", "--config", build_folder() / "CPackConfig.cmake", "-B", made.path()}}.must(
        4 * kPatience);
    for (const auto& entry : std::filesystem::directory_iterator(made.path())) {
      if (entry.path().extension() == ".deb") file = entry.path();
    }
    Command{{"dpkg-deb", "--extract", file, root.path()}}.must();
  }

  Result shell(const std::string& line) const {
    const std::string path = (root / "usr/bin").string() + ":/usr/bin:/bin";
    return Command{{"bash", "-c", line}, {"PATH=" + path, "LC_ALL=C.UTF-8"}, root.path()}.must();
  }

  // What the shell offers for the last of `typed`.
  Words completions(const std::string& program, const std::string& typed) const {
    return lines_of(shell("source usr/share/bash-completion/completions/" + program +
                          "; COMP_WORDS=(" + program + " " + typed +
                          "); COMP_CWORD=$((${#COMP_WORDS[@]} - 1));"
                          " read -r _ _ function _ < <(complete -p " +
                          program + R"(); $function; printf '%s\n' "${COMPREPLY[@]}")")
                        .out);
  }

  void expect_every_command_and_flag(const std::string& program) const {
    const Result page =
        shell("MANWIDTH=100 man --warnings --local-file usr/share/man/man1/" + program + ".1.gz");
    EXPECT_EQ(page.err, "");
    const Words commands = commands_in(shell(program + " --help").out);
    EXPECT_THAT(commands, testing::Contains("run"));
    EXPECT_EQ(completions(program, "''"), (commands + Words{"--help", "--version"}));
    for (const std::string& command : commands) {
      const Words flags = listed(shell(program + " " + command + " --help").out, "Flags");
      EXPECT_EQ(completions(program, command + " --"), flags);
      EXPECT_TRUE(mentions(page.out, flags + Words{program + " " + command}));
    }
  }

  // An example file's lines, with its folders moved under the root.
  Words example(const std::string& name) const {
    std::string text = read_file(root / "usr/share/doc/synchpoint/docs/examples" / name);
    for (const auto& [from, to] : {std::pair<std::string, std::string>{" /etc/synchpoint/", " ./"},
                                   {" /var/log/synchpoint/", " ./"},
                                   {"=/usr/bin/", "=usr/bin/"},
                                   {"%i", "shop"}}) {
      for (size_t at = 0; (at = text.find(from)) != std::string::npos;)
        text.replace(at, from.size(), to);
    }
    return lines_of(text);
  }

  // Returns what the example crontab's replicating job printed.
  std::string run_cron_job() const {
    const std::string lead = "* * * * * synchpoint ";
    for (const std::string& line : example("crontab")) {
      if (!line.starts_with(lead)) continue;
      const Result result = shell(line.substr(lead.size()));
      return result.out + result.err;
    }
    return "the crontab has no such job";
  }

  Process start_unit(const std::string& name) const {
    const std::string lead = "ExecStart=";
    std::string command = "false";
    for (const std::string& line : example(name)) {
      if (line.starts_with(lead)) command = line.substr(lead.size());
    }
    return Command{{"sh", "-c", "exec " + command}, {}, root.path()}.start();
  }

  void expect_the_examples_to_replicate() {
    source.run(kItems);
    std::string config;
    for (const std::string& line : example("shop.conf")) {
      config += line.starts_with("source =")   ? "source = " + source.url()
                : line.starts_with("target =") ? "target = " + target.url()
                                               : line;
      config += "\n";
    }
    write_file(root / "shop.conf", config);
    shell("synchpoint-capture register --all --config shop.conf");
    shell("synchpoint-apply subscribe --set shop --all --config shop.conf");
    EXPECT_EQ(run_cron_job(), "");
    EXPECT_TRUE(same_tables(source, target));

    Process capture = start_unit("synchpoint-capture@.service");
    Process apply = start_unit("synchpoint-apply@.service");
    source.run("UPDATE item SET stock = 0 WHERE id = 1");
    EXPECT_TRUE(eventually([&] { return same_tables(source, target); }));
    EXPECT_TRUE(exits(apply.stop(), 0));
    EXPECT_TRUE(exits(capture.stop(), 0));
  }

  const Scratch made;
  const Scratch root;
  Path file;
};

SLOW(Package, RunsItsExamplesOutsideTheCheckoutAndDescribesEveryFlag);
// One test, because the package takes a while to make.
TEST_F(Package, RunsItsExamplesOutsideTheCheckoutAndDescribesEveryFlag) {
  EXPECT_TRUE(mentions(
      Command{{"dpkg-deb", "--field", file, "Depends"}}.must().out,
      {"libpq5", "libmariadb3", "libodbc", "libsqliteodbc", "odbc-mariadb", "odbc-postgresql"}));
  EXPECT_EQ(read_file(root / "usr/share/doc/synchpoint/README.md"),
            read_file(source_folder() / "README.md"));
  expect_the_examples_to_replicate();

  expect_every_command_and_flag("synchpoint-capture");
  expect_every_command_and_flag("synchpoint-apply");
  const auto offered = [this](const std::string& typed) {
    return join(completions("synchpoint-apply", typed), " ");
  };
  EXPECT_EQ(offered("subs"), "subscribe");
  EXPECT_EQ(offered("run --once --cat"), "--catch-up");
  EXPECT_EQ(offered("run --log-format ''"), "text json");
  EXPECT_EQ(offered("run --log-level = w"), "warning");
  EXPECT_EQ(offered("subscribe --as c"), "copy ccd change-aggregate");
  EXPECT_EQ(offered("run --config shop.c"), "shop.conf");
  EXPECT_EQ(offered("run --set ''"), "");
}

}  // namespace
}  // namespace harness
