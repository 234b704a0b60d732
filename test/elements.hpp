#pragma once

// Element types that are not plain structs.

#include <cstdint>
#include <mirrored/containers/vector.hpp>
#include <tuple>
#include <utility>
#include <vector>

/// It can be moved but not copied, and has no default constructor.
struct Ticket {
  MIRRORED_FN explicit Ticket(int number) : number(number) {}
  Ticket(Ticket&&) = default;
  Ticket& operator=(Ticket&&) = default;

  MIRRORED_FN bool operator==(const Ticket& other) const { return number == other.number; }
  MIRRORED_FN bool operator<(const Ticket& other) const { return number < other.number; }
  MIRRORED_FN Ticket operator+(const Ticket& other) const { return Ticket(number + other.number); }

  int number;
};

/// It has padding.
using Shipment = std::tuple<std::uint8_t, double, int>;

inline Shipment shipmentAt(std::size_t i) {
  return {i * 7 % 5, static_cast<double>(i % 11), static_cast<int>(i * 31 % 1009)};
}

/// Keeps the first shipment's first member, and adds the others. It does not commute.
struct JoinShipments {
  MIRRORED_FN Shipment operator()(const Shipment& a, const Shipment& b) const {
    return {std::get<0>(a), std::get<1>(a) + std::get<1>(b), std::get<2>(a) + std::get<2>(b)};
  }
};

/// `make(0)`, `make(1)`, and so on.
template <class Make>
auto tabulated(std::size_t count, const Make& make) {
  std::vector<decltype(make(count))> values;
  values.reserve(count);
  for (std::size_t i = 0; i < count; ++i) values.push_back(make(i));
  return values;
}

/// Tickets with the numbers `numberAt(0)`, `numberAt(1)`, and so on.
template <class NumberAt>
mirrored::MirroredVector<Ticket> ticketsOf(std::size_t count, const NumberAt& numberAt) {
  mirrored::MirroredVector<Ticket> tickets;
  for (std::size_t i = 0; i < count; ++i) tickets.emplace_back(static_cast<int>(numberAt(i)));
  return tickets;
}
