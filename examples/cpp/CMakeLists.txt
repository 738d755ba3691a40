# cmake -S examples/cpp -B build -DCMAKE_PREFIX_PATH=/path/to/the/unpacked/archive
cmake_minimum_required(VERSION 3.16)
project(chat CXX)

find_package(turnstate 0.1 REQUIRED)

add_executable(chat chat.cpp)
target_link_libraries(chat PRIVATE turnstate::turnstate)

add_executable(chat-static chat.cpp)
target_link_libraries(chat-static PRIVATE turnstate::static)
