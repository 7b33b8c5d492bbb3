// The manual's references: to its own pages, and to the programs' messages.

#include <algorithm>
#include <regex>
#include <set>
#include <sstream>

#include "tests/support/harness.hpp"

namespace harness {
namespace {

Words lines_of(const Path& file) {
  Words lines;
  std::istringstream text(read_file(file));
  for (std::string line; std::getline(text, line);) lines.push_back(line);
  return lines;
}

// The lines outside its blocks of code.
Words prose_of(const Path& page) {
  Words prose;
  bool in_block = false;
  for (const std::string& line : lines_of(page)) {
    const bool is_fence = line.find("```") != std::string::npos;
    if (!in_block && !is_fence) prose.push_back(line);
    if (is_fence) in_block = !in_block;
  }
  return prose;
}

// The first group of each match.
Words find_all(const std::string& text, const std::regex& pattern) {
  return {std::sregex_token_iterator(text.begin(), text.end(), pattern, 1),
          std::sregex_token_iterator()};
}

// As GitHub makes them from the headings.
std::set<std::string> anchors_of(const Path& page) {
  std::set<std::string> anchors;
  for (const std::string& line : prose_of(page)) {
    if (!line.starts_with('#')) continue;
    std::string anchor;
    for (const unsigned char c : line.substr(line.find(' ') + 1)) {
      if (c == ' ') anchor += '-';
      if (std::isalnum(c) != 0 || c == '-' || c == '_')
        anchor += static_cast<char>(std::tolower(c));
    }
    std::string unique = anchor;
    for (int repeat = 1; !anchors.insert(unique).second; ++repeat)
      unique = anchor + "-" + std::to_string(repeat);
  }
  return anchors;
}

Verdict resolves(const Path& page, const std::string& link) {
  const size_t mark = link.find('#');
  const Path file = mark == 0 ? page : page.parent_path() / link.substr(0, mark);
  const bool found = exists(file) && (mark == std::string::npos ||
                                      anchors_of(file).contains(link.substr(mark + 1)));
  return Verdict(found) << page << " links to " << link << ", which is not there";
}

TEST(Manual, EveryRelativeLinkLeadsToAFileAndAHeading) {
  std::vector<Path> pages = {source_folder() / "README.md", source_folder() / "CHANGELOG.md"};
  for (const auto& file : std::filesystem::recursive_directory_iterator(source_folder() / "docs")) {
    if (file.path().extension() == ".md") pages.push_back(file);
  }
  const std::regex relative_link(R"(\]\(([^):]+)\))");
  size_t links = 0;
  for (const Path& page : pages) {
    for (const std::string& link : find_all(join(prose_of(page), "\n"), relative_link)) {
      EXPECT_TRUE(resolves(page, link));
      ++links;
    }
  }
  EXPECT_GT(links, pages.size());
}

// A file's code without its lines of comment. A string that goes on in the next line is joined up.
std::string code_of(const Path& file) {
  std::string code;
  for (const std::string& line : lines_of(file)) {
    std::string text = line.substr(std::min(line.find_first_not_of(' '), line.size()));
    if (text.starts_with("//")) continue;
    if (code.ends_with('"') && text.starts_with('"')) {
      code.pop_back();
      text.erase(0, 1);
    }
    code += text;
  }
  return code;
}

Words product_code() {
  Words files;
  for (const char* folder : {"apply", "capture", "common"}) {
    for (const auto& file :
         std::filesystem::recursive_directory_iterator(source_folder() / folder)) {
      const Path kind = file.path().extension();
      if (kind == ".cpp" || kind == ".hpp") files.push_back(code_of(file));
    }
  }
  return files;
}

// Whether one string of the code has the quotation, in which " ... " stands for a part that varies.
bool has_message(const std::string& code, const std::string& quotation) {
  const std::string gap = " ... ";
  const size_t cut = quotation.find(gap);
  const std::string head = quotation.substr(0, cut);
  for (size_t at = code.find(head); at != std::string::npos; at = code.find(head, at + 1)) {
    if (cut == std::string::npos) return true;
    const size_t rest = at + head.size();
    if (has_message(code.substr(rest, code.find('"', rest) - rest),
                    quotation.substr(cut + gap.size())))
      return true;
  }
  return false;
}

// The runbook quotes messages as code, in the first column of its tables.
TEST(Manual, TheRunbookQuotesOnlyMessagesThatTheProgramsHave) {
  const Words files = product_code();
  const std::regex code_span("`([^`]+)`");
  size_t quotations = 0;
  for (const std::string& line : prose_of(source_folder() / "docs/troubleshooting.md")) {
    if (!line.starts_with('|')) continue;
    for (const std::string& quotation : find_all(line.substr(0, line.find('|', 1)), code_span)) {
      EXPECT_TRUE(
          std::any_of(files.begin(), files.end(),
                      [&](const std::string& code) { return has_message(code, quotation); }))
          << "no message says: " << quotation;
      ++quotations;
    }
  }
  EXPECT_GT(quotations, 0U);
}

}  // namespace
}  // namespace harness
