#pragma once

#include "common/source/register_request.hpp"

// The commands that define what is captured. They print their results.
namespace synchpoint::capture {

ExitCode check(const Address& address, const RegisterRequest& request);
void register_tables(const Address& address, const RegisterRequest& request);
void print_owner_statements(const Address& address, const RegisterRequest& request);
// Without `force`, tables that a set still reads are refused.
void unregister_tables(const Address& address, const Strings& tables, bool force);
void unregister_rules(const Address& address, const Strings& patterns);
// Without `force`, it refuses to destroy changes that a history or a replica still needs.
void uninstall_capture(const Address& address, bool force);
// The user's word on a database that has the id of one in another place.
void accept_move(const Address& address);
void accept_copy(const Address& address);

// Moves the source's control tables to the distribution database of its address.
void distribute(const Address& address);

}  // namespace synchpoint::capture
