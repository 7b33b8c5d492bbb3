#pragma once

#include "common/cli/program.hpp"

// What the build installs beside a program, made from the descriptions that --help shows.
namespace synchpoint {

std::string man_page(const Program& program, std::string_view version);
std::string bash_completion(const Program& program);

}  // namespace synchpoint
