// What a member needs to be told of each change. common/source/row_detail.hpp tells how it gets
// that.
#pragma once

#include "apply/model/mapped_column.hpp"
#include "apply/model/member.hpp"
#include "apply/ports/source_engine.hpp"
#include "common/control/registration.hpp"

namespace synchpoint::apply {

// The least that will do.
RowDetail needed_detail(SourceEngine& engine, const Member& member, const Mapping& mapping,
                        const Registration& registration);

// The registration as it will be if a member asks for before images. A member is planned with that.
Registration with_before_images(Registration registration);

// Whether the member needs before images, and Capture has yet to hear of that.
bool awaits_before_images(const Member& member, const Registration& registration);

// The position of the newest CD row that the member cannot be kept right with.
std::optional<Position> last_unfit_change(const Member& member, const Registration& registration);
// And that of the newest delete of which the member would record more than its CD row has.
std::optional<Position> last_bare_delete(const Member& member, const Registration& registration);

}  // namespace synchpoint::apply
