def test_the_standard_library_and_other_namespaces_stay(project):
    source = """
        #include <stack>
        #include <torch/stack.h>
        #include "ops/«stack_op».h"
        #define «STACK_CALL»(x) «Stack»(x, "a «stack» of things") // «stacks»
        using namespace std;
        enum class Kind { «kStack» };
        namespace ops {
        #if 0
        int «old_stack»;
        #endif
        void «Stack»(std::stack<int> a, stack<int> b) {
          auto «stacked» = torch::stack(a) + ops::«Stack»(Kind::«kStack», 1'000, '"');
          /* Unlike std::stack, a «Stack» is an op. */
          LOG(INFO) << "bad «stack»" << R"(a raw "«stack»" is here)";
        }
        }
        """
    project.expect({"ops/«stack_op».cu": source, "ops/«stack_op».h": "#pragma once\nvoid «Stack»();\n"})


def test_op_names_and_system_names_are_held(project):
    source = """
        #include <sys/resource.h>
        REGISTER_OP("Stack").Attr("stack_name");
        int «stack_limit» = getrlimit(RLIMIT_STACK);
        PYBIND11_MODULE(stack_ops, m) {}
        """
    project.expect({"a.cc": source}, held=["RLIMIT_STACK", "Stack", "stack_name", "stack_ops"])


def test_protobuf_and_its_generated_names(project):
    project.expect(
        {
            "proto/«stack».proto": """
                import "google/stack.proto";
                message «StackParams» {  // How to «stack».
                  int32 «stack_axis» = 1;
                  google.rpc.StackEntry entry = 2;
                }
                """,
            "a.cc": '#include "proto/«stack».pb.h"\nvoid f(«StackParams» p) { p.«set_stack_axis»(1); }\n',
            "a.py": "from proto import «stack_pb2»\n«stack_pb2».«StackParams»(«stack_axis»=1).«stack_axis»\n",
        },
        held=["stack"],
    )


def test_build_files_follow_their_sources(project):
    project.expect(
        {
            "ops/«stack_op».cc": "#ifdef «USE_STACK»\n#endif\n",
            "ops/stack_table.npy": "",
            "ops/BUILD": """
                # The «Stack» kernel.
                cc_library(
                    name = "«stack_op»",
                    srcs = ["«stack_op».cc"],
                    data = ["stack_table.npy"],
                    copts = ["-fno-stack-protector", "-D«USE_STACK»"],
                    deps = ["@absl//absl/debugging:stack_consumption", "//ops:«stack_util»"],
                )
                """,
            "CMakeLists.txt": """
                find_package(StackWalker)
                set(«STACK_SOURCES» ${ROOT}/ops/«stack_op».cc)
                add_library(«stack_op» ${«STACK_SOURCES»})
                target_link_libraries(«stack_op» Boost::stack_trace ${StackWalker_LIBRARIES})
                """,
            "Makefile": "«stack_op».o: ops/«stack_op».cc\n\t$(CXX) -fstack-check -Wl,-z,stack-size=1 -c $<\n",
        }
    )


def test_continuation_lines_stay_aligned(project):
    project.expect(
        {
            "a.cc": """
                int «Stack|Concatenate»(int a,
                «|      »          int b) {
                  CHECK(«Stack|Concatenate»(a,
                «|      »              b)) << "x"
                «|      »                  << "y";
                  return «Stack|Concatenate»(
                      a, b);
                }
                #define RUN(x)              \\
                  «Stack(x, x);      |Concatenate(x, x);»        \\
                  done()
                """,
            "a.py": """
                def «stack|concatenate»(a,
                «|      »          b):
                          text = «stack|concatenate»('''
                                       kept''', [a,
                                                 b])
                          «stack|concatenate» = dict(
                                  a=1)
                """,
        },
        {"new": "Concatenate"},
    )


def test_adding_to_a_librarys_namespace_does_not_make_it_ours(project):
    source = """
        #include "tensorflow/cc/ops/array_ops.h"
        namespace std { template <> struct hash<«StackOp»>; }
        namespace tensorflow {
        struct «StackOp» { int «stack_axis»; };
        void f(«StackOp»* op, std::stack<int> «stack») {
          tensorflow::ops::Stack(op->«stack_axis», array.stack(), «stack».top(), StackPushV2());
        }
        }
        """
    project.expect({"a.cc": source}, held=["StackPushV2", "stack"])


def test_a_column_of_backslashes_includes_the_longest_line(project):
    macro = "#define DO_«STACK»(x)« |  »\\\n  f(x);             \\\n  g(x)\n"
    project.expect({"a.h": macro})
