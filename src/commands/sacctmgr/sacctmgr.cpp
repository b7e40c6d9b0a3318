// sacctmgr: shows and changes accounts, users, their associations and QOS.
#include <poll.h>
#include <unistd.h>

#include <array>

#include "base/display.h"
#include "base/text.h"
#include "commands/commands.h"
#include "commands/input.h"
#include "commands/listing/setters.h"
#include "commands/output/json.h"
#include "commands/sacctmgr/listing.h"
#include "commands/sacctmgr/report.h"
#include "wire/client.h"

namespace sluice {
namespace {

using Call = pb::ManageAccounts;
using Form = TableStyle::Form;

struct Settings {
  Form form = Form::kAligned;
  bool headings = true;
  bool with_associations = false;
  bool immediate = false;
  bool quiet = false;
  bool read_only = false;
  bool json = false;
};

constexpr auto kOptions = std::to_array<Option<Settings>>({
    {{.name = "associations", .letter = 's', .help = "list accounts and users with their associations"},
     set_to<&Settings::with_associations>},
    {{.name = "immediate", .letter = 'i', .help = "make changes without asking"}, set_to<&Settings::immediate>},
    {{"json", 0, Argument::kOptional, "VERSION", "list as JSON"}, set_json},
    {{.name = "noheader", .letter = 'n', .help = "leave out the headings"}, set_to<&Settings::headings, false>},
    {{.name = "parsable", .letter = 'p', .help = "end each value with |"}, set_to<&Settings::form, Form::kTerminated>},
    {{.name = "parsable2", .letter = 'P', .help = "put | between values"}, set_to<&Settings::form, Form::kSeparated>},
    {{.name = "quiet", .letter = 'Q', .help = "with -i, do not report changes"}, set_to<&Settings::quiet>},
    {{.name = "readonly", .letter = 'r', .help = "refuse all changes"}, set_to<&Settings::read_only>},
    {{.name = "verbose", .letter = 'v', .help = "undo --quiet"}, set_to<&Settings::quiet, false>},
    {{.name = "yaml", .argument = Argument::kOptional}},
});

constexpr Synopsis kSynopsis{
    .usage = "[OPTIONS] [add|show|modify|delete ENTITY [NAMES] [where KEY=VALUE...] [set KEY=VALUE...]]",
    .about =
        "Shows and changes who may charge which account. With no command, reads commands from standard input.\n"
        "\n"
        "  account      Parent= Description= Organization= FairShare= QOS[+|-]= DefaultQOS=\n"
        "  user         Account= Partition= DefaultAccount= AdminLevel= FairShare= QOS[+|-]= DefaultQOS=\n"
        "  qos          Description=\n"
        "  cluster      FairShare= QOS[+|-]= DefaultQOS=\n"
        "  association  is only shown: it comes and goes with its account and user\n"
        "\n"
        "show also takes Format=FIELD[%WIDTH],... WithAssoc WithSubAccounts OnlyDefaults Tree WOLimits WOPLimits",
    .examples =
        "  sacctmgr add account physics description=\"Department of physics\"\n"
        "  sacctmgr add user ada account=physics\n"
        "  sacctmgr modify user ada where account=physics set qos+=long\n"
        "  sacctmgr show association tree format=account,user,qos\n",
};

Result<pb::AccountsReply> ask_controller(const Call& request) {
  pb::Call call;
  *call.mutable_manage_accounts() = request;
  TRY_ASSIGN(pb::Reply reply, call_controller(call));
  return std::move(*reply.mutable_accounts());
}

bool user_agrees(Console& console) {
  constexpr int kPatienceSeconds = 30;
  console.print(format("Would you like to commit changes? (You have {} seconds to decide)\n(N/y): ", kPatienceSeconds));
  console.flush();
  pollfd input{.fd = STDIN_FILENO, .events = POLLIN};
  const bool answered = ::poll(&input, 1, kPatienceSeconds * 1000) > 0;
  const std::string answer = answered ? read_input_line().value_or("") : "";
  if (!answered || ::isatty(STDIN_FILENO) == 0) console.print("\n");
  return Spelling{"yes", 1}.matches(trim(answer));
}

class Shell {
 public:
  Shell(Console& console, Settings settings, Words words) : console_{&console}, settings_{settings}, words_{words} {}

  int run(Words command) {
    for (const char* const request : {"help", "version"}) {
      if (!equals_ignoring_case(command[0], request)) continue;
      return read_words(*console_, kSynopsis, specs_of(kOptions), std::array{format("--{}", request)}).error();
    }
    Result<AccountsRequest> request = parse_accounts_request(command);
    if (!request) return complain(request.error());
    const Result<int> status = request->call.verb() == Call::SHOW ? show(*request) : change(request->call);
    return status ? *status : complain(status.error());
  }

  int run_input() {
    int status = 0;
    while (true) {
      console_->print("sacctmgr: ");
      console_->flush();
      const std::optional<std::string> line = read_input_line();
      if (::isatty(STDIN_FILENO) == 0 || !line) console_->print(printable(line.value_or("")) + '\n');
      if (!line) return status;
      const Result<std::vector<std::string>> command = split_quoted(*line);
      if (command && command->empty()) continue;
      if (command && (Spelling{"exit", 1}.matches(command->front()) || Spelling{"quit", 4}.matches(command->front())))
        return status;
      status |= command ? run(*command) : complain(command.error());
    }
  }

 private:
  // Slurm sets these messages in by a space, and does not name the command.
  int complain(const Error& failure) {
    for (const std::string_view line : split(failure.message, "\n")) console_->complain(format(" {}", line));
    if (!failure.hint.empty()) console_->hint(failure.hint);
    return 1;
  }

  Result<int> show(AccountsRequest& request) {
    if (settings_.with_associations) request.call.set_with_associations(true);
    TRY_ASSIGN(const pb::AccountsReply reply, ask_controller(request.call));
    if (settings_.json) {
      print_accounts_json(*console_, request.call, reply, words_);
    } else {
      TRY(print_accounts_table(*console_, {.form = settings_.form, .headings = settings_.headings}, request, reply));
    }
    return 0;
  }

  // Set-up scripts written for Slurm begin by adding their cluster.
  Result<int> add_cluster(Call call) {
    call.set_verb(Call::SHOW);
    TRY_ASSIGN(const pb::AccountsReply reply, ask_controller(call));
    for (const std::string& name : call.where().clusters()) {
      if (equals_ignoring_case(name, reply.cluster())) continue;
      return fail("Sluice keeps the accounts of one cluster, and this is '{}': ClusterName sets its name.",
                  reply.cluster());
    }
    if (!settings_.quiet) console_->print(format(" This cluster {} already exists.  Not adding.\n", reply.cluster()));
    return 0;
  }

  Result<int> change(Call& call) {
    if (settings_.read_only) return fail("Can't run this command in readonly mode.");
    if (call.verb() == Call::ADD && call.entity() == Call::CLUSTER) return add_cluster(call);
    call.set_rehearse(!settings_.immediate);
    TRY_ASSIGN(const pb::AccountsReply touched, ask_controller(call));
    const std::string report = describe_change(call, touched);
    if (report.empty()) {
      console_->print(call.verb() == Call::ADD      ? " Nothing new added.\n"
                      : call.verb() == Call::MODIFY ? " Nothing modified\n"
                                                    : " Nothing deleted\n");
      return 1;
    }
    if (call.rehearse() || !settings_.quiet) console_->print(report);
    if (call.set().grant().fair_share_case() != pb::Grant::FAIR_SHARE_NOT_SET) {
      console_->hint("shares are kept and shown, but jobs start in order of arrival");
    }
    if (!call.rehearse()) return 0;
    if (user_agrees(*console_)) {
      call.set_rehearse(false);
      TRY(ask_controller(call));
    } else {
      console_->print(" Changes Discarded\n");
    }
    return 0;
  }

  Console* console_;
  Settings settings_;
  Words words_;
};

}  // namespace

int run_sacctmgr(Console& console, Words words) {
  Settings settings;
  const auto command = read_command_line(console, kSynopsis, kOptions, words, settings);
  if (!command) return command.error();
  Shell shell{console, settings, words};
  return command->empty() ? shell.run_input() : shell.run(*command);
}

}  // namespace sluice
