// The operations of a prime field, in constant time. Each comment lists the operands.
#pragma once

#include "core/field/power.hpp"
#include "core/op/steps/batch_inversion.hpp"
#include "core/op/steps/reading.hpp"
#include "core/op/steps/subject.hpp"
#include "core/op/steps/writing.hpp"

namespace ecbatch {

template <class R, class C>
struct FieldOperations {
  using Base = typename C::Base;
  using Int = typename C::Int;
  using Element = typename C::Element;

  enum class Function : u8 { kAdd, kSub, kNeg, kMul, kSqr };

  static OperationTable<R> operations() {
    return {
        {"field_add", arithmetic<Function::kAdd>},
        {"field_sub", arithmetic<Function::kSub>},
        {"field_neg", arithmetic<Function::kNeg>},
        {"field_mul", arithmetic<Function::kMul>},
        {"field_sqr", arithmetic<Function::kSqr>},
        {"field_pow", pow},
        {"field_inv", inv},
        {"field_sqrt", sqrt},
    };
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
