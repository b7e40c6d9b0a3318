find_package(GTest REQUIRED)
find_library(RAPIDCHECK rapidcheck REQUIRED)

# Test code is not worth optimising, and compiles in a third of the time without.
add_compile_options(-O0)
sluice_precompile(test_headers ${SLUICE_COMMON_HEADERS} <gtest/gtest.h> <rapidcheck.h>)
target_link_libraries(test_headers PRIVATE GTest::gtest)

# One program for each folder of unit/, named after the library that it tests.
file(GLOB folders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/unit unit/*)
foreach(folder IN LISTS folders)
  file(GLOB sources CONFIGURE_DEPENDS unit/${folder}/*.cpp)
  add_executable(${folder}_test ${sources})
  target_precompile_headers(${folder}_test REUSE_FROM test_headers)
  target_include_directories(${folder}_test PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(${folder}_test PRIVATE sluice_${folder} GTest::gtest_main ${RAPIDCHECK})
  add_test(NAME ${folder} COMMAND ${folder}_test --gtest_brief=1)
  set_tests_properties(${folder} PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1" WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endforeach()

file(GLOB sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${sources})
target_precompile_headers(test_support REUSE_FROM test_headers)
target_include_directories(test_support PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(test_support PUBLIC sluice_core GTest::gtest)
foreach(folder schedule core store)
  target_link_libraries(${folder}_test PRIVATE test_support)
endforeach()
