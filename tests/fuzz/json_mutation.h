// Nearly every change to the bytes of JSON breaks its syntax, and so never reaches the code that reads the values.
#pragma once

#include <string>
#include <string_view>

namespace nodesmith {

/// `text` with one value or name changed, or one member gone. Empty if it is not JSON. `mutate` changes a string.
std::string mutated_json(std::string_view text, unsigned seed, std::string (*mutate)(std::string));

}  // namespace nodesmith
