// Errors and argument reading. The TypeScript side has checked every value, and turns an errno into advice.
#pragma once
#include <napi.h>

#include <cerrno>
#include <cstring>
#include <stdexcept>
#include <string>

struct VerbsError : std::runtime_error {
  const int number;
  VerbsError(const char* call, int number)
      : std::runtime_error(std::string(call) + ": " + std::strerror(number)), number(number) {}
};

// For the calls that return an errno.
inline void check(const char* call, int result) {
  if (result != 0) throw VerbsError(call, result > 0 ? result : errno);
}

// For the calls that return null and set errno.
template <typename T>
T* check(const char* call, T* result) {
  if (!result) throw VerbsError(call, errno);
  return result;
}

// Runs `body`, giving JavaScript an Error with an `errno` if a verb fails.
template <typename Body>
Napi::Value translateErrors(Napi::Env env, Body body) {
  try {
    return body();
  } catch (const VerbsError& failure) {
    Napi::Error error = Napi::Error::New(env, failure.what());
    error.Set("errno", Napi::Number::New(env, failure.number));
    throw error;
  }
}

inline uint32_t u32(Napi::Value value) { return value.As<Napi::Number>().Uint32Value(); }

inline uint32_t field(Napi::Value object, const char* name) { return u32(object.As<Napi::Object>().Get(name)); }
