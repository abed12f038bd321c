// The operations of a prime field, in constant time. Each comment lists the operands.
#pragma once

#include "core/field/power.hpp"
#include "core/op/steps/batch_inversion.hpp"
#include "core/op/steps/reading.hpp"
#include "core/op/steps/subject.hpp"
#include "core/op/steps/writing.hpp"
#include "core/op/weierstrass/summing.hpp"

namespace ecbatch {

// For the steps of summing.hpp. The elements are plain integers.
template <class Base>
struct ElementLaw {
  static constexpr bool kIsLong = false;
  using Term = typename Base::Element;
  using Total = Term;

  Base field;

  EC_INLINE Total add(const Total& a, const Total& b) const { return field.fp.add(a, b); }
  EC_INLINE Total add_term(const Total& a, const Term& b) const { return add(a, b); }
  EC_INLINE void add_into(Scratch<Total> values, u32 lower, u32 upper) const {
    values.put(lower, add(values.get(lower), values.get(upper)));
  }
  EC_INLINE Term negate_if(bool negated, const Term& a) const {
    return negated ? field.fp.neg(a) : a;
  }

  EC_INLINE u32 width() const { return field.p_length.bytes(); }
  EC_INLINE void write(const Cell& cell, const Total& a) const {
    cell.set_integer(0, width(), a.value);
  }
  EC_INLINE Total read(const Cell& cell) const {
    return {cell.integer<typename Base::Int>(0, width())};
  }
};

template <class R, class C>
struct FieldOperations {
  using Base = typename C::Base;
  using Int = typename C::Int;
  using Element = typename C::Element;

  enum class Function : u8 { kAdd, kSub, kNeg, kMul, kSqr };

  static OperationTable<R> operations() {
    OperationTable<R> all = {
        {"field_add", arithmetic<Function::kAdd>},
        {"field_sub", arithmetic<Function::kSub>},
        {"field_neg", arithmetic<Function::kNeg>},
        {"field_mul", arithmetic<Function::kMul>},
        {"field_sqr", arithmetic<Function::kSqr>},
        {"field_pow", pow},
        {"field_inv", inv},
        {"field_sqrt", sqrt},
        {"field_reduce", reduce},
        {"field_sum", sum},
    };
    if constexpr (kAddsPartialSums<R>) all.push_back({"field_add_partial_sums", add_partial_sums});
    return all;
  }

  // elements, and others if the function takes two
  template <Function kFunction>
  static void arithmetic(R& run, const Batch& batch) {
    apply(run, batch, kFunction);
  }

  // bases, exponents
  static void pow(R& run, const Batch& batch) {
    using Table = typename R::template RowTable<Element, kPowers>;
    const Base field = field_of<C>(batch);
    const Column bases = batch.in[0], exponents = batch.in[1], out = batch.out;
    run.template each_with_table<Table>(EC_STAGE(u32 row, Table & table) {
      const auto& f = field.fp;
      const Element base = f.encode(read(field, bases, row));
      const Int exponent = read(field, exponents, row);
      write_integer(out, row, f.decode(power(f, base, exponent, field.p_length.bits(), table)));
    });
  }

  // elements
  static void inv(R& run, const Batch& batch) {
    const Base field = field_of<C>(batch);
    const Column column = batch.in[0], out = batch.out;
    const auto values = run.template scratch<Element>();
    run.each(EC_STAGE(u32 row) {
      const Int value = read(field, column, row);
      column.require(!is_zero(value).declassify(Disclosure::kValidity), row, Cause::kNoInverse);
      values.put(row, field.fp.encode(value));
    });
    invert(run, field.fp, values);
    run.each(EC_STAGE(u32 row) { write_integer(out, row, field.fp.decode(values.get(row))); });
  }

  // elements
  static void sqrt(R& run, const Batch& batch) {
    const Base field = field_of<C>(batch);
    const Column column = batch.in[0], out = batch.out;
    const auto base = [&](auto row) { return field.fp.encode(read(field, column, row)); };
    const Int exponent = field.roots.exponent(field.fp);
    each_with_power<C>(
        run, field.fp, exponent, base, EC_STAGE(u32 row, const Element* known = nullptr) {
          const auto& f = field.fp;
          const Element square = f.encode(read(field, column, row));
          const Element root = field.roots.candidate(f, square, known);
          const Mask found = is_equal(f.sqr(root), square);
          column.require(found.declassify(Disclosure::kValidity), row, Cause::kNoRoot);
          const Int value = f.decode(root);
          write_integer(out, row, select(is_odd(value), f.modulus() - value, value));
        });
  }

  // integers of up to twice the bytes of p
  static void reduce(R& run, const Batch& batch) {
    const Base field = field_of<C>(batch);
    const Column column = batch.in[0], out = batch.out;
    const u32 bytes = field.p_length.bytes();
    Int top_bit{};
    top_bit.set_limb(int(bytes - 1) / 4, 0x80U << (bytes - 1) % 4 * 8);
    const Element radix = field.fp.add(field.fp.encode(top_bit), field.fp.encode(top_bit));
    run.each(EC_STAGE(u32 row) {
      const auto& f = field.fp;
      const Cell cell = column[row];
      if (!column.require(cell.size != 0 && cell.size <= u64{2} * bytes, row, Cause::kLength))
        return;
      const u32 split = cell.size > bytes ? u32(cell.size) - bytes : 0;
      const Element high = f.mul(f.encode(cell.integer<Int>(0, split)), radix);
      const Element low = f.encode(cell.integer<Int>(split, u32(cell.size) - split));
      write_integer(out, row, f.decode(f.add(high, low)));
    });
  }

  // elements, and groups or none. It gives partial sums: see runtime/partial_sums.hpp.
  static void sum(R& run, const Batch& batch) {
    const Base field = field_of<C>(batch);
    const Column column = batch.in[0];
    const auto terms = run.template scratch<Element>();
    run.each(EC_STAGE(u32 row) { terms.put(row, {read(field, column, row)}); });
    sum_terms(run, ElementLaw<Base>{field}, terms, batch);
  }

  // the partial sums of one result, joined
  static void add_partial_sums(R& run, const Batch& batch) {
    const ElementLaw<Base> law{field_of<C>(batch)};
    const Column partials = batch.in[0], out = batch.out;
    run.each(
        EC_STAGE(u32 row) { write_integer(out, row, sum_of_partials(law, partials[row]).value); });
  }

  // The rest are steps. They are public because nvcc allows no stage in a private function.

  // The stand-in is zero.
  EC_INLINE static Int read(const Base& field, const Column& column, u32 row) {
    const Int value = read_integer<Int>(column, row, field.p_length.bytes());
    const Int kept = value & is_below(value, field.fp.modulus());
    // Not on the borrow itself, so that checks/constant_time/machine_code.py can refuse every
    // branch on a carry.
    column.require(is_equal(kept, value).declassify(Disclosure::kValidity), row, Cause::kRange);
    return kept;
  }

  // A sum of plain integers is plain, and so is the product of one with an encoded element.
  static void apply(R& run, const Batch& batch, Function function) {
    const Base field = field_of<C>(batch);
    const Column first = batch.in[0], second = batch.in[1], out = batch.out;
    run.each(EC_STAGE(u32 row) {
      const auto& f = field.fp;
      const Element a{read(field, first, row)};
      const Element b = second.present ? Element{read(field, second, row)} : a;
      Element result{};
      switch (function) {
        case Function::kAdd: result = f.add(a, b); break;
        case Function::kSub: result = f.sub(a, b); break;
        case Function::kNeg: result = f.neg(a); break;
        case Function::kMul:
        case Function::kSqr: result = f.mul(f.encode(a.value), b); break;
      }
      write_integer(out, row, result.value);
    });
  }
};

}  // namespace ecbatch
