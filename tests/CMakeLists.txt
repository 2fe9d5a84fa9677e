add_library(faults MODULE faults/inject.cpp)
